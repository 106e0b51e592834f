from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0010_practice"),
        ("datasets", "0006_kinds_of_error"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="rowstate",
            name="queue",
        ),
        migrations.RemoveIndex(
            model_name="turn",
            name="annotation__dataset_957327_idx",
        ),
        migrations.AddIndex(
            model_name="rowstate",
            index=models.Index(
                fields=[
                    "dataset",
                    "stage",
                    "finished_by",
                    "-priority",
                    "rank",
                    "row",
                    "imported_by",
                ],
                name="queue",
            ),
        ),
        migrations.AddIndex(
            model_name="rowstate",
            index=models.Index(fields=["dataset", "row", "imported_by"], name="rows_in_order"),
        ),
        migrations.AddIndex(
            model_name="rowstate",
            index=models.Index(
                condition=models.Q(("disputes__gt", 0)),
                fields=["dataset", "rank"],
                name="disputed_rows",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                fields=["dataset", "user", "state", "id", "submits"], name="own_turns"
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("closed__isnull", False)),
                fields=["user", "dataset", "closed"],
                name="closed_turns",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)),
                fields=["dataset", "user", "state", "lease_until"],
                name="leased_turns",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("assigned", True)),
                fields=["dataset", "user", "state", "id"],
                name="assigned_turns",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("is_check", True)),
                fields=["dataset", "user"],
                name="check_turns",
            ),
        ),
    ]
