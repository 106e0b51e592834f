"""Claims and labels into and out of the row format."""
