"""From text to the occurrences of candidates."""
