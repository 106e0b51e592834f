from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0006_tools_as_sources"),
    ]

    operations = [
        migrations.AlterField(
            model_name="label",
            name="step",
            field=models.CharField(max_length=50),
        ),
    ]
