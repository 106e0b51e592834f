"""The fork server of `call_apart` imports this module, to load Django and the readers once."""

import importlib

import django

from evalapp.logs import log_uncaught_errors

log_uncaught_errors()
django.setup()
importlib.import_module("evalapp.files.uploads.preview")
