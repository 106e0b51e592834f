"""Reading each file format into plain values, and the records of the row format."""
