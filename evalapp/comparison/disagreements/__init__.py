"""Where a judge and the labels differ on one row, and why."""
