"""Reads a text as Markdown, and remembers where each piece stands in it."""
