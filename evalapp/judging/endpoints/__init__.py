"""The way to a judge over HTTP: keys, limits, retries, and the record of it all."""
