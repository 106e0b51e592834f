"""Storing the rows of a file, and taking an import back.

An import starts in `importing`, and an undo in `undoing`.
"""
