"""Working out every figure of a comparison, and caching the result."""
