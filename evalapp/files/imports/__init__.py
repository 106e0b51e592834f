"""Storing the rows of a file, and taking an import back."""
