"""Working out what each column of a file means."""
