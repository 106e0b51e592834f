"""Judges, prompts and pins: everything that decides a score."""
