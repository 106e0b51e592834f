"""Turns the traces of a running application into rows, scores a sample, and shows the trend.

`otlp`, `trace_files` and `phoenix` read spans. Received spans wait in `receiving` until their trace
is complete. `finishing` then stores the trace, with the row that `drafts` makes of it by the rules
in `spans`, from what `conventions` read. `sampling` chooses the traces to score, and `trend` sums
up their scores.
"""
