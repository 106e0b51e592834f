"""Makes a row of the spans of one trace, whichever convention they came in.

`span` is what is kept of one span, and `building` makes the row of all of them.
"""
