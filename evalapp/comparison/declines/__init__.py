"""Recognises a declining answer by its text, in many languages and by a lead's own phrases."""
