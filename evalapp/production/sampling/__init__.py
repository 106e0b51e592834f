"""Which traces are scored, and which go on to the annotators."""
