from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("files", "0005_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="documentjob",
            name="worker",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="passage",
            name="worker",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="worker",
            field=models.TextField(blank=True),
        ),
    ]
