"""The HTTP API. Each route is a thin caller of what a page or a command also calls."""
