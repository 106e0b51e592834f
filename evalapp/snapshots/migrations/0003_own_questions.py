from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("snapshots", "0002_tools_as_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="keptdataset",
            name="own_questions",
            field=models.JSONField(default=list),
        ),
    ]
