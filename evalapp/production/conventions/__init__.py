"""Reads the conventions by which instrumentations describe their spans.

`reading` fills one span as it arrives. A span of OpenInference is read by `openinference`. Any
other gets a translation into the same terms, from `langfuse`, `openllmetry`, `genai` or `bedrock`.
`rows` gives a trace to the builder. Only if that makes no row does it try again, with the
translations that `whole_trace` puts together.
"""
