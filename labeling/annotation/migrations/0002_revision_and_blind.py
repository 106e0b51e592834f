from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="claimset",
            name="blind",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="event",
            name="blind",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="rowstate",
            name="revision",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
