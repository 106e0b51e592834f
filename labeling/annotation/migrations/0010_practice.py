from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0009_noise_resistance"),
        ("datasets", "0006_kinds_of_error"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField("rowstate", "is_practice", models.BooleanField(default=False)),
        migrations.AddIndex(
            "rowstate",
            models.Index(
                condition=models.Q(("is_practice", True)), fields=["dataset"], name="practice_rows"
            ),
        ),
        migrations.CreateModel(
            name="Practised",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        "datasets.dataset", models.CASCADE, related_name="+", db_index=False
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("dataset", "user"), name="one_practice")
                ]
            },
        ),
    ]
