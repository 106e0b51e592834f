"""Sums up each pin's scores on the sampled traces: over time, by RAG version and by slice."""
