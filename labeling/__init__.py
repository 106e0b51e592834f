"""The human side: people, rows, labels and the oracle. It never sees a score."""
