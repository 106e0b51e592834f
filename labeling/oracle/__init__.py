"""What labels add up to. Plain functions on plain values."""
