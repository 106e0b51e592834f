"""The pages that import, export and archive a dataset."""
