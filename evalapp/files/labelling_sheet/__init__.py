"""Claims in a spreadsheet, for an expert who will not sign in, and their labels back."""
