"""Settings, URLs, the command line, and everything that knows about scores."""
