"""Each pin on the sampled traces: over time, by RAG version and by slice."""
