"""Figures with their intervals. Plain functions on arrays, in which NaN means unknown."""
