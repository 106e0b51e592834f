"""Sends requests to a judge over HTTP, with keys, limits and retries, and records them."""
