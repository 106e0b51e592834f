"""Finds questions, answers, chunks, messages and tags in the values of attributes."""
