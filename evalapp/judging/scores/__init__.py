"""Reading stored scores: which one counts, which can be reused, and what they cost."""
