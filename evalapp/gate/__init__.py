"""The gate, which passes or fails a release in CI by the scores of its answers."""
