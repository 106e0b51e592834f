"""Routes for people, their membership of datasets, and the log of what they did."""
