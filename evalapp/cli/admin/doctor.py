"""The command `doctor`."""

from argparse import ArgumentTypeError, Namespace
from dataclasses import asdict

from evalapp.cli.shared.common import Commands, add_command, add_json, print_json
from evalapp.operations.checks import State
from evalapp.operations.doctor import PARTS, examine


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "doctor", doctor)
    parser.add_argument("part", nargs="*", type=_part, help=f"default: {', '.join(PARTS)}")
    parser.add_argument("--here", action="store_true", help="count only this machine's workers")
    parser.set_defaults(migrates=False)  # The doctor migrates in its own check of the database.
    add_json(parser)


def _part(name: str) -> str:
    """Stands in for argparse's `choices`, with which Python 3.11 refuses an empty list."""
    if name not in PARTS:
        raise ArgumentTypeError(f"must be one of {', '.join(PARTS)}")
    return name


def doctor(options: Namespace) -> int:
    """Check the database, the broker, sign-on, the workers and each judge, and say what to mend."""
    checks = []
    for check in examine(options.part or PARTS, here=options.here):
        checks.append(check)
        if not options.json:
            cure = f"  Cure: {check.cure}" if check.cure else ""
            print(f"{check.state:<8}{check.name}: {check.found}{cure}", flush=True)
    has_failed = any(check.state == State.FAILED for check in checks)
    if options.json:
        print_json({"ok": not has_failed, "checks": [asdict(check) for check in checks]})
    return int(has_failed)
