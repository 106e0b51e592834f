"""A small database of each release, as the guard for later migrations.

All of their text is invented, and their labels are model-labelled.
"""

import gzip
from pathlib import Path

FOLDER = Path(__file__).parent
RELEASES = sorted(path.name.partition(".")[0] for path in FOLDER.glob("*.sqlite3.gz"))
SECRET_KEY = "the secret key of the sample databases"
JUDGES_KEY = "the-key-of-the-sample-judge"
# Tables that a database at rest may leave empty.
TRANSIENT = {
    "auth_group",  # Django's own, which roles stand in for
    "auth_group_permissions",
    "axes_accessattemptexpiration",  # these three are switched off
    "axes_accessfailurelog",
    "axes_accesslog",
    "judging_worker",
}


def unpack(release, path):
    path.write_bytes(gzip.decompress((FOLDER / f"{release}.sqlite3.gz").read_bytes()))
    return path
