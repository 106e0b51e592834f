"""Lets a lead add, edit and retire the questions that a team asks of its own."""
