"""The product's settings, in a home of their own whatever the environment says."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("EVALAPP_")]:
    del os.environ[name]
os.environ["EVALAPP_HOME"] = tempfile.mkdtemp(prefix="evalapp-tests-")
atexit.register(shutil.rmtree, os.environ["EVALAPP_HOME"], ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ[name] = os.environ.get(f"TEAM_{name}", "")  # see team.py

from evalapp.settings import *  # noqa: E402, F403
from evalapp.settings import DATABASES, HOME  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # On disk, so that threads meet SQLite's real locks.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    # Counting on an order that was not asked for fails here, and not by chance on PostgreSQL.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA reverse_unordered_selects=ON"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every new test client would first list all static files.
WHITENOISE_AUTOREFRESH = True
