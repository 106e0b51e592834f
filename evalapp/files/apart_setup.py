"""Imported once by the process of which `call_apart` makes its forks."""

import importlib

import django

from evalapp.logs import catch_strays

catch_strays()
django.setup()
importlib.import_module("evalapp.files.uploads.preview")
