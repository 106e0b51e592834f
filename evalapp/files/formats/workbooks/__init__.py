"""Reading the sheets of xlsx, xls and ods files."""
