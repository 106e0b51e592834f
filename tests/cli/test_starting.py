"""To start sooner, the program keeps two lists that it could also work out. They must be right."""

from argparse import ArgumentParser
from importlib import import_module

from django.db.migrations.loader import MigrationLoader

from evalapp.cli.commands import MODULES
from evalapp.operations.schema import known_migrations


def test_each_command_is_listed_with_its_module():
    for module, names in MODULES.items():
        commands = ArgumentParser().add_subparsers()
        import_module(f"evalapp.cli.{module}").add_commands(commands)
        assert sorted(commands.choices) == sorted(names)


def test_the_known_migrations_are_those_that_django_finds():
    assert known_migrations() == sorted(MigrationLoader(None).graph.nodes)
