"""Everything that goes into or out of a dataset as a file: imports, their undo, and exports."""
