"""Sentences, word overlap and text that can be stored."""
