from django.db import migrations

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0009_submissions"),
    ]

    operations = [
        migrations.AddField(
            model_name="environment",
            name="address",
            field=django_chronis.models.schema.UnicodeTextField(null=True),
        ),
        migrations.AddField(
            model_name="environment",
            name="key_digest",
            field=django_chronis.models.schema.ExactField(max_length=190, null=True),
        ),
        migrations.AlterField(
            model_name="environment",
            name="name",
            field=django_chronis.models.schema.ExactField(max_length=190, null=True),
        ),
    ]
