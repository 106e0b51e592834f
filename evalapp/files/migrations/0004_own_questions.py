from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("files", "0003_prompts"),
    ]

    operations = [
        migrations.AddField(
            model_name="receipt",
            name="own_questions",
            field=models.JSONField(default=dict),
        ),
    ]
