"""The second pass of an import, which adds new rows and merges the others. See `row_store`."""
