"""What the bootstrap is made of: its draws, sums over groups, and a closed form for many rows."""
