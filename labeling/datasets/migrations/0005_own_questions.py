from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0004_tools_as_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="own_questions",
            field=models.JSONField(blank=True, default=list),
        ),
    ]
