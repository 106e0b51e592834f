"""People, roles and one-time links."""
