"""Looks after an installation: migrates its database, backs it up and checks its health."""
