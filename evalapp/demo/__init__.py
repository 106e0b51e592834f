"""Sample rows and recorded judge replies."""
