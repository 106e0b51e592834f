"""From the OpenInference spans of one trace to a row. Nothing here knows of Django."""
