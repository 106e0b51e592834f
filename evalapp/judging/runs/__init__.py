"""Starting a run, and working through its jobs."""
