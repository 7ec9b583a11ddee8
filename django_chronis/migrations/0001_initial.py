import datetime

import django.db.models.deletion
from django.db import migrations, models

import django_chronis.models.schema


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    django_chronis.models.schema.ExactField(
                        max_length=64, primary_key=True, serialize=False, verbose_name="id"
                    ),
                ),
                ("sequence", models.BigIntegerField()),
                ("status", models.CharField(default="pending", max_length=16, verbose_name="status")),
                ("reason", django_chronis.models.schema.UnicodeTextField(null=True, verbose_name="reason")),
                ("scheduled_for", models.DateTimeField(verbose_name="scheduled for")),
                ("last_slot", models.DateTimeField(null=True)),
                ("slots", models.IntegerField(default=1, verbose_name="slots")),
                ("manual", models.BooleanField(default=False)),
                ("catch_up", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField()),
                ("lane", django_chronis.models.schema.ExactField(max_length=384, null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("ready_at", models.DateTimeField(null=True)),
                ("attempt", models.IntegerField(default=0, verbose_name="attempt")),
                ("worker", django_chronis.models.schema.ExactField(max_length=190, null=True, verbose_name="worker")),
                ("stoppable", models.BooleanField(default=False)),
                ("stop_requested", models.BooleanField(default=False)),
                ("started_at", models.DateTimeField(null=True, verbose_name="started")),
                ("finished_at", models.DateTimeField(null=True, verbose_name="finished")),
                ("event_json", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("result_json", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("task_id", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("error", django_chronis.models.schema.UnicodeTextField(null=True, verbose_name="error")),
                ("traceback", django_chronis.models.schema.UnicodeTextField(null=True, verbose_name="traceback")),
                ("log", django_chronis.models.schema.UnicodeTextField(null=True, verbose_name="log")),
            ],
            options={
                "verbose_name": "run",
                "verbose_name_plural": "runs",
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Owner",
            fields=[
                ("name", django_chronis.models.schema.ExactField(max_length=190, primary_key=True, serialize=False)),
                ("locked_at", models.DateTimeField()),
                ("paused_at", models.DateTimeField(null=True)),
                ("max_active", models.IntegerField(null=True)),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    django_chronis.models.schema.SparseIndex(
                        fields=["paused_at"], name="chronis_owner_paused", present="paused_at"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("number", models.IntegerField()),
                ("status", models.CharField(max_length=16)),
                ("worker", django_chronis.models.schema.ExactField(max_length=190, null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField()),
                ("error", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("traceback", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("log", django_chronis.models.schema.UnicodeTextField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="django_chronis.run"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("job_id", django_chronis.models.schema.ExactField(max_length=190, verbose_name="id")),
                ("kind", models.CharField(max_length=16, verbose_name="kind")),
                ("name", django_chronis.models.schema.UnicodeCharField(max_length=500, verbose_name="name")),
                ("owner", django_chronis.models.schema.ExactField(max_length=190, null=True, verbose_name="owner")),
                ("key", django_chronis.models.schema.ExactField(max_length=190, null=True, verbose_name="key")),
                (
                    "namespace",
                    django_chronis.models.schema.ExactField(max_length=190, null=True, verbose_name="namespace"),
                ),
                ("target", django_chronis.models.schema.ExactField(max_length=190, null=True, verbose_name="target")),
                (
                    "function",
                    django_chronis.models.schema.ExactField(max_length=190, null=True, verbose_name="function"),
                ),
                ("args_json", django_chronis.models.schema.UnicodeTextField(default="[]")),
                ("kwargs_json", django_chronis.models.schema.UnicodeTextField(default="{}")),
                ("payload_json", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("metadata_json", django_chronis.models.schema.UnicodeTextField(default="{}")),
                ("trigger_type", models.CharField(max_length=32)),
                ("trigger_args_json", django_chronis.models.schema.UnicodeTextField()),
                ("trigger_spec", django_chronis.models.schema.UnicodeTextField()),
                ("timezone", models.CharField(max_length=64, verbose_name="time zone")),
                ("start_at", models.DateTimeField(null=True)),
                ("end_at", models.DateTimeField(null=True)),
                ("max_runs", models.IntegerField(null=True)),
                ("jitter", models.FloatField(default=0)),
                (
                    "queue",
                    django_chronis.models.schema.ExactField(default="default", max_length=190, verbose_name="queue"),
                ),
                ("priority", models.SmallIntegerField(default=5, verbose_name="priority")),
                ("max_retries", models.IntegerField(default=0)),
                ("retry_delay_seconds", models.FloatField(default=60)),
                ("timeout_seconds", models.FloatField(null=True)),
                ("isolate", models.BooleanField(default=False)),
                ("if_missed", models.CharField(default="skip", max_length=16)),
                ("misfire_threshold_seconds", models.FloatField(default=60)),
                ("overlap", models.CharField(default="skip", max_length=16)),
                ("pause_after_failures", models.IntegerField(null=True)),
                ("on_success", django_chronis.models.schema.ExactField(max_length=190, null=True)),
                ("on_failure", django_chronis.models.schema.ExactField(max_length=190, null=True)),
                ("status", models.CharField(default="scheduled", max_length=16, verbose_name="status")),
                ("reason", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("lane", django_chronis.models.schema.ExactField(max_length=384)),
                ("next_slot", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("armed_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("paused_at", models.DateTimeField(null=True)),
                ("paused_until", models.DateTimeField(null=True)),
                ("paused_by_owner", models.BooleanField(default=False)),
                ("held", models.BooleanField(default=False)),
                ("stamp", models.BigIntegerField(default=0)),
                ("last_sequence", models.BigIntegerField(default=0)),
                ("open_from", models.BigIntegerField(default=0)),
                ("open_runs", models.IntegerField(default=0)),
                ("active_runs", models.IntegerField(default=0)),
                ("slots_run", models.BigIntegerField(default=0)),
                ("failures", models.IntegerField(default=0)),
                ("retry_count", models.IntegerField(default=0)),
                ("last_run_at", models.DateTimeField(null=True)),
                ("last_run_status", models.CharField(max_length=16, null=True, verbose_name="last outcome")),
                ("declaration", django_chronis.models.schema.ExactField(max_length=64, null=True)),
                ("declared_in", django_chronis.models.schema.UnicodeTextField(null=True)),
                ("undeclared_since", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("updated_at", models.DateTimeField(verbose_name="updated")),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    django_chronis.models.schema.SparseIndex(
                        fields=["lane", "due_at"], name="chronis_due", present="due_at"
                    ),
                    django_chronis.models.schema.SparseIndex(
                        fields=["owner", "due_at"], name="chronis_owner", present="owner"
                    ),
                    django_chronis.models.schema.SparseIndex(
                        fields=["namespace", "due_at"], name="chronis_namespace", present="namespace"
                    ),
                    django_chronis.models.schema.SparseIndex(
                        fields=["target", "due_at"], name="chronis_target", present="target"
                    ),
                    django_chronis.models.schema.SparseIndex(
                        fields=["declaration"], name="chronis_declared", present="declaration"
                    ),
                    models.Index(fields=["status", "ended_at"], name="chronis_status"),
                    models.Index(fields=["function", "id"], name="chronis_function"),
                    django_chronis.models.schema.SparseIndex(
                        among=["failed", "timed_out", "lost", "missed", "skipped", "cancelled"],
                        fields=["last_run_status", "ended_at", "last_run_at"],
                        name="chronis_trouble",
                        present="last_run_status",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("job_id",), name="chronis_job_id"),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "next_slot__range",
                                (
                                    datetime.datetime(1900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                    datetime.datetime(9900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                ),
                            ),
                            (
                                "due_at__range",
                                (
                                    datetime.datetime(1900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                    datetime.datetime(9900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                ),
                            ),
                            (
                                "start_at__range",
                                (
                                    datetime.datetime(1900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                    datetime.datetime(9900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                ),
                            ),
                            (
                                "end_at__range",
                                (
                                    datetime.datetime(1900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                    datetime.datetime(9900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                ),
                            ),
                            (
                                "paused_until__range",
                                (
                                    datetime.datetime(1900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                    datetime.datetime(9900, 1, 1, 0, 0, tzinfo=datetime.UTC),
                                ),
                            ),
                        ),
                        name="chronis_readable_times",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="run",
            name="schedule",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="django_chronis.schedule",
            ),
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("action", models.CharField(max_length=32)),
                ("door", models.CharField(max_length=32)),
                ("actor", django_chronis.models.schema.UnicodeCharField(max_length=190, null=True)),
                ("detail_json", django_chronis.models.schema.UnicodeTextField(default="{}")),
                (
                    "schedule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="django_chronis.schedule",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[],
            options={
                "verbose_name": "job",
                "verbose_name_plural": "jobs",
                "permissions": [("operate_job", "Can pause, resume, snooze, run and cancel job")],
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("django_chronis.schedule",),
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[],
            options={
                "verbose_name": "rule",
                "verbose_name_plural": "rules",
                "permissions": [("operate_rule", "Can pause, resume, snooze, fire and cancel rule")],
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("django_chronis.schedule",),
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("digest", django_chronis.models.schema.ExactField(max_length=32)),
                (
                    "schedule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="django_chronis.schedule"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("hour", models.DateTimeField()),
                ("status", models.CharField(max_length=16)),
                ("runs", models.BigIntegerField()),
                ("timed", models.BigIntegerField()),
                ("late_seconds", models.FloatField()),
                ("latest_seconds", models.FloatField()),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["hour"], name="chronis_tally")],
            },
        ),
        migrations.CreateModel(
            name="Dashboard",
            fields=[],
            options={
                "verbose_name": "dashboard",
                "verbose_name_plural": "dashboard",
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("django_chronis.tally",),
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    django_chronis.models.schema.ExactField(
                        max_length=190, primary_key=True, serialize=False, verbose_name="id"
                    ),
                ),
                ("host", django_chronis.models.schema.UnicodeCharField(max_length=255, verbose_name="host")),
                ("pid", models.IntegerField(verbose_name="process")),
                ("concurrency", models.IntegerField(verbose_name="concurrency")),
                ("poll_interval", models.FloatField()),
                ("lease", models.FloatField()),
                ("offer_json", django_chronis.models.schema.UnicodeTextField()),
                ("problem", django_chronis.models.schema.UnicodeTextField(null=True, verbose_name="problem")),
                ("started_at", models.DateTimeField(verbose_name="started")),
                ("polling_since", models.DateTimeField(null=True)),
                ("polled_at", models.DateTimeField(verbose_name="last poll")),
                ("lease_until", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                ("lost", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "worker",
                "verbose_name_plural": "workers",
                "default_permissions": ("view",),
                "indexes": [models.Index(fields=["ended_at"], name="chronis_worker_ended")],
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=django_chronis.models.schema.SparseIndex(
                fields=["lane", "ready_at"], name="chronis_ready", present="ready_at"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "finished_at"], name="chronis_outcome"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("schedule", "sequence"), name="chronis_run_once"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("finished_at", None), ("status__in", ["pending", "running"])),
                    models.Q(
                        models.Q(("status__in", ["pending", "running"]), _negated=True),
                        models.Q(("finished_at", None), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="chronis_run_finished",
            ),
        ),
        migrations.AddIndex(
            model_name="tag",
            index=models.Index(fields=["digest", "schedule"], name="chronis_tag"),
        ),
    ]
