"""Routes for the members of datasets, and the log of what they did."""
