from django.db import migrations

import django_chronis.models.schema


class Migration(migrations.Migration):
    dependencies = [
        ("django_chronis", "0006_alerts"),
    ]

    operations = [
        migrations.AddField(
            model_name="schedule",
            name="argument_types_json",
            field=django_chronis.models.schema.UnicodeTextField(null=True),
        ),
    ]
