"""Makes a row of the OpenInference spans of one trace. Nothing here imports Django.

`attributes` reads one span as it arrives, and `building` makes the row of all of them.
"""
