"""Tells the threads of a worker that it is stopping."""

import threading

# Once this is set, the work in hand is finished and no more is taken.
stopping = threading.Event()
