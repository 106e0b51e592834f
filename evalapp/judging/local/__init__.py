"""The models that run on the CPU of the worker, with no key."""
