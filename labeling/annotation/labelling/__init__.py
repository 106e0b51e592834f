"""An annotator's work: getting the next row and submitting its labels."""
