"""The commands that score rows, compare the scores with labels and gate a release."""
