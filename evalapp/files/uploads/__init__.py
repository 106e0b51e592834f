"""A file from the browser: kept, previewed, then loaded here or by a worker."""
