"""Reading a dataset's labels and scores, and laying them side by side."""
