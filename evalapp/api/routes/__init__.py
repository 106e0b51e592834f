"""A module for each subject, with its routes and the shapes that they take and give."""
