"""Claim sets, labels, the queue and disputes."""
