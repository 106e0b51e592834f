"""The oracle against the scores."""
