"""Looking after an installation: its schema, its backups and its health."""
