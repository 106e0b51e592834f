"""People, rows, labels and the oracles made from them. No module here can read a score."""
