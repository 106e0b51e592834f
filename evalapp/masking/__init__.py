"""Personal data out, placeholders in. Only `models` and `policy` know of Django."""
