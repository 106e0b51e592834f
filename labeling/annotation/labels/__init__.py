"""A row's claims and labels, and what they add up to."""
