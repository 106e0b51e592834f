from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0002_revision_and_blind"),
    ]

    operations = [
        migrations.AlterField(
            model_name="rowstate",
            name="sampling",
            field=models.CharField(
                choices=[
                    ("unreached", "Unreached"),
                    ("in_turn", "In Turn"),
                    ("picked", "Picked"),
                    ("held", "Held"),
                ],
                default="unreached",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="rowstate",
            name="stage",
            field=models.CharField(
                choices=[
                    ("waiting", "Needs labels"),
                    ("held", "Not queued"),
                    ("disputed", "Disputed"),
                    ("done", "Labelled"),
                    ("flagged", "Flagged"),
                    ("excluded", "Excluded"),
                ],
                default="waiting",
                max_length=10,
            ),
        ),
    ]
