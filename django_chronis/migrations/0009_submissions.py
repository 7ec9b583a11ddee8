from django.db import migrations, models

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0008_environment"),
    ]

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("digest", django_chronis.models.schema.ExactField(max_length=64, primary_key=True, serialize=False)),
                ("answer_json", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("at", django_chronis.models.schema.InstantField()),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["at"], name="chronis_submitted")],
            },
        ),
    ]
