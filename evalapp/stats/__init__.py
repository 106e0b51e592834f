"""Statistics on plain arrays. Nothing here knows of Django or of a dataset."""
