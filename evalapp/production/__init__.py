"""Traces from a running application, turned into rows."""
