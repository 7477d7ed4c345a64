"""Processes, files, logging and metrics."""
