"""The pages that list and undo a dataset's imports, export the dataset and archive it."""
