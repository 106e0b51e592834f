"""Takes the triggers that count changes away for a migration, and puts them back afterwards."""

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class ComparisonConfig(AppConfig):
    name = "evalapp.comparison"

    def ready(self) -> None:
        pre_migrate.connect(_before_migrating, sender=self)
        post_migrate.connect(_after_migrating, sender=self)


def _before_migrating(plan: list[Any], **_: object) -> None:
    from evalapp.comparison.analysis.storage import triggers

    if plan:
        triggers.remove()


def _after_migrating(**_: object) -> None:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from evalapp.comparison.analysis.storage import triggers

    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        triggers.install()
