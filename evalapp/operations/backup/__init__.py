"""A whole installation as one file, which either kind of database can write and read."""
