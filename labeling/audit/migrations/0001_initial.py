import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("decision", "Decision"),
                            ("access", "Access"),
                            ("export", "Export"),
                            ("deletion", "Deletion"),
                            ("setting", "Setting"),
                        ],
                        max_length=10,
                    ),
                ),
                ("dataset_id", models.BigIntegerField(db_index=True, null=True)),
                ("dataset_name", models.CharField(blank=True, max_length=200)),
                ("text", models.TextField()),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
    ]
