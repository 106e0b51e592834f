"""Makes a row of the OpenInference spans of one trace. Nothing here imports Django.

`attributes.fill` reads one span as it arrives, and `building.build` makes the row of all of them.
"""
