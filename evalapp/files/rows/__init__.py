"""Finding the rows in a file of any format."""
