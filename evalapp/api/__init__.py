"""The HTTP API. Each route is a thin caller of a function that a page or a command also calls."""
