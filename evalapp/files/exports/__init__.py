"""Writing a dataset out in each export format."""
