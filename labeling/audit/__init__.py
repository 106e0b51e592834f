"""Who decided, granted, exported or deleted what."""
