"""Trying a pin out: thresholds, repeated runs, control rows and a change of judge."""
