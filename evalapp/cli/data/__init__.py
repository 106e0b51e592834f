"""The commands that bring rows in, take them out and look after datasets."""
