"""The pages of judges, runs, scores and pins."""
