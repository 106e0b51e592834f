"""Finds the rows in a file of any format. `row_file` is the way in."""
