"""Finding, reviewing and exporting: what the shell, the API and Python share."""
