from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0006_kinds_of_error"),
        ("production", "0007_keep_reading_chunks"),
    ]

    operations = [
        migrations.AddField(
            model_name="trace",
            name="session",
            field=models.CharField(blank=True, default="", max_length=16),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                fields=["dataset", "session", "started"], name="traces_of_a_session"
            ),
        ),
    ]
