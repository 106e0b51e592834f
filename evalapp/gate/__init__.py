"""Pass or fail, for CI."""
