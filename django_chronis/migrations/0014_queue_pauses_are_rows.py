from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("django_chronis", "0013_alerts_lanes_and_pauses")]

    operations = [
        migrations.RemoveField("schedule", "queue_paused_at"),
        # Each poll of release 0.2.0 reads this table, so a worker that was left running claims nothing more.
        migrations.DeleteModel("Queue"),
        migrations.CreateModel(
            "Queue",
            [],
            options={
                "verbose_name": "queue",
                "verbose_name_plural": "queues",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("django_chronis.queuepause",),
        ),
    ]
