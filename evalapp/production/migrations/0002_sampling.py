import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0002_unscored_context"),
        ("judging", "0001_initial"),
        ("production", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Arrivals",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("count", models.PositiveBigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="DailyRun",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="daily",
                        serialize=False,
                        to="judging.run",
                    ),
                ),
                ("day", models.DateField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="SamplingRule",
            fields=[
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="sampling_rule",
                        serialize=False,
                        to="datasets.dataset",
                    ),
                ),
                ("specs", models.JSONField(blank=True, default=list)),
                ("rate", models.FloatField(default=0.1)),
                ("type_tag", models.CharField(blank=True, default="question_type", max_length=200)),
                ("per_type", models.PositiveIntegerField(default=5)),
                ("per_version", models.PositiveIntegerField(default=30)),
                ("daily_cap", models.FloatField(blank=True, null=True)),
                ("label_share", models.FloatField(default=0.05)),
                ("problem", models.TextField(blank=True, editable=False)),
            ],
        ),
        migrations.AddField(
            model_name="trace",
            name="chance",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="is_sampled",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="is_sent",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("chance", None), ("row__isnull", False)),
                fields=["dataset", "started"],
                name="traces_to_draw",
            ),
        ),
        migrations.AddField(
            model_name="samplingrule",
            name="judge",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="judging.judge",
            ),
        ),
        migrations.AddField(
            model_name="arrivals",
            name="rule",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="arrivals",
                to="production.samplingrule",
            ),
        ),
        migrations.AddConstraint(
            model_name="arrivals",
            constraint=models.UniqueConstraint(fields=("rule", "key"), name="one_count"),
        ),
    ]
