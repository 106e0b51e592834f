"""A lead's work on labels: finding rows, settling disputes and measuring agreement."""
