"""Chooses which traces are scored and which are queued for labelling, and has the sample scored."""
