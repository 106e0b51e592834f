"""Routes for datasets, and for the rows that they hold."""
