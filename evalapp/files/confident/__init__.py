"""Rows from and to a dataset at Confident AI, where they are called goldens."""
