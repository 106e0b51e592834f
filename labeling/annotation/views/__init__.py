"""The pages for annotators and leads. None of them can show a score."""
