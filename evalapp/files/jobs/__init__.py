"""Reports and exports that a worker makes, while the program that asked for them polls."""
