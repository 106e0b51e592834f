from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0003_held_rows"),
    ]

    operations = [
        migrations.AddField(
            model_name="rowstate",
            name="finished_by",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="rowstate",
            name="is_stale",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="rowstate",
            index=models.Index(
                condition=models.Q(("is_stale", True)), fields=["dataset"], name="stale_rows"
            ),
        ),
        migrations.AlterField(
            model_name="rowstate",
            name="stage",
            field=models.CharField(
                choices=[
                    ("waiting", "Needs labels"),
                    ("held", "Not queued"),
                    ("disputed", "Disputed"),
                    ("done", "Labelled"),
                    ("empty", "Nothing to label"),
                    ("flagged", "Flagged"),
                    ("excluded", "Excluded"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
    ]
