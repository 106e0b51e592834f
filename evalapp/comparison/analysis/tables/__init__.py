"""What the analysis reads of each row, as columns, so that only changed rows are read again."""
