"""The test site with task queues. TEST_BROKER and TEST_PREFIX say where Celery's messages go."""

import os

from tests.site.settings import *  # noqa: F403

INSTALLED_APPS = ["django_chronis", "django_tasks_db", "tests.handoff.shop"]
ROOT_URLCONF = None
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": ["default", "slow"]}}

CELERY_BROKER_URL = os.environ["TEST_BROKER"]
CELERY_BROKER_TRANSPORT_OPTIONS = {"global_keyprefix": os.environ["TEST_PREFIX"]}
CELERY_TASK_DEFAULT_QUEUE = "shop"
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
