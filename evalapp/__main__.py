"""Lets `python -m evalapp` run the command line."""

from evalapp.cli import main

main()
