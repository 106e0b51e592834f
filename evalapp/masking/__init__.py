"""Replaces personal data in text with placeholders. `policy` gives a dataset its `Masker`."""
