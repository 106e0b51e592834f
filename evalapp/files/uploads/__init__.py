"""A file from the browser is kept (`staging`), previewed (`preview`) and imported (`loading`)."""
