"""Statistics on NumPy arrays, in which NaN means unknown. Nothing here imports Django."""
