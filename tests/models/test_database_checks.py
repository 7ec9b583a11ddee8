"""The checks that `migrate` runs against the database."""

from django.apps import apps
from django.core import checks


def test_the_first_migrate_has_nothing_to_warn_of(db):
    assert checks.run_checks([apps.get_app_config("django_chronis")], databases=["default"]) == []
