from django.db import migrations, models

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0007_argument_types"),
    ]

    operations = [
        migrations.CreateModel(
            name="Environment",
            fields=[
                ("id", models.SmallIntegerField(primary_key=True, serialize=False)),
                ("name", django_chronis.models.schema.ExactField(max_length=190)),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
