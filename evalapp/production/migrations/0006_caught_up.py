from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("production", "0005_sealed_spans")]

    operations = [
        migrations.AddField(
            model_name="dailyrun",
            name="is_caught_up",
            field=models.BooleanField(default=False),
        ),
    ]
