"""The pages of the human side. None of them can show a score."""
