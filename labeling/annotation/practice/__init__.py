"""A few rows with known verdicts, on which a newcomer learns the page. Nothing on them counts."""
