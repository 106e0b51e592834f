"""Exit code 1 means a failed gate: nothing else gives it, and nothing turns it into 0."""

import os
import subprocess
import sys

PROGRAM = """
import sys, evalapp.cli, django
def command(arguments):
    {body}
evalapp.cli._run = command
evalapp.cli.main()
"""


def run(body, install, **streams):
    program = [sys.executable, "-c", PROGRAM.format(body=body), "someone's text"]
    return subprocess.run(program, env=install.environment, text=True, **streams)


def test_a_crash_exits_with_3_and_quotes_no_value(install):
    done = run("django.setup(); {}[arguments[0]]", install, capture_output=True)
    assert done.returncode == 3
    assert "Traceback" in done.stderr
    assert done.stderr.endswith("evalapp: The command failed unexpectedly (KeyError).\n")
    assert "someone's text" not in done.stderr


def test_a_failed_gate_stays_failed_when_its_reader_has_left(install):
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    body = "print('Failed' * 100_000); print('Why', file=sys.stderr); open('done', 'w'); return 1"
    done = run(body, install, stdout=writing_end, stderr=writing_end, cwd=install.folder)
    os.close(writing_end)
    assert (done.returncode, (install.folder / "done").exists()) == (1, True)
