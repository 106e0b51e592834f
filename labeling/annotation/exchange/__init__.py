"""Imports and exports claims and labels in the row format."""
