from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("owner", models.CharField(db_index=True, max_length=190)),
                ("rule_id", models.CharField(max_length=190)),
                ("scheduled_for", models.DateTimeField()),
                ("title", models.CharField(max_length=500)),
                ("late", models.BooleanField()),
                ("dismissed", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("rule_id", "scheduled_for"), name="assistant_notice_once")
                ],
            },
        ),
    ]
