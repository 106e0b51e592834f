"""Routes for giving labels, and for leading the people who give them."""
