"""The three Production pages of a dataset, and the endpoint that receives traces."""
