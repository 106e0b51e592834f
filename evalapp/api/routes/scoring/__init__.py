"""Routes for judges, and for the runs in which they score rows."""
