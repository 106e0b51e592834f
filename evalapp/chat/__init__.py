"""Reads chat messages, whether they come from a file or from a trace."""
