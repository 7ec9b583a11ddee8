from django.db import migrations, models

from django_chronis.migrations._optional_schedule import OptionalSchedule
from django_chronis.models.schema import ExactField, InstantField, SparseIndex, UnicodeCharField, UnicodeTextField


class Migration(migrations.Migration):
    dependencies = [("django_chronis", "0011_lost_runs_and_polling_spans")]

    operations = [
        OptionalSchedule(),
        migrations.AddField("run", "args_json", UnicodeTextField(null=True)),
        migrations.AddField("run", "kwargs_json", UnicodeTextField(null=True)),
        migrations.AddField("run", "options_json", UnicodeTextField(null=True)),
        migrations.AddIndex(
            "run", SparseIndex(fields=["owner", "ready_at"], present="owner", name="chronis_run_owner")
        ),
        migrations.AddField("schedule", "enqueued", models.BooleanField(null=True)),
        migrations.AddField("blockedrun", "lane", ExactField(max_length=384, null=True)),
        migrations.CreateModel(
            "QueuePause",
            [
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("queue", ExactField(max_length=190)),
                ("paused_at", InstantField()),
                ("paused_until", InstantField(null=True)),
                ("reason", UnicodeTextField()),
                ("door", models.CharField(max_length=32)),
                ("actor", UnicodeCharField(max_length=190, null=True)),
                ("resume_door", models.CharField(max_length=32, null=True)),
                ("resume_actor", UnicodeCharField(max_length=190, null=True)),
            ],
            options={"default_permissions": ()},
        ),
    ]
