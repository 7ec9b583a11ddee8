import pytest
from django.db.migrations.recorder import MigrationRecorder

from django_chronis import SchedulerError, scheduler
from django_chronis.worker.startup import check_migrated


@pytest.fixture
def applied(db):
    return MigrationRecorder.Migration.objects.filter(app="django_chronis")


def check():
    check_migrated(scheduler.gateway.caller().store)


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        (["0016_task_options"], "0016_task_options"),
        (["0016_task_options", "0007_argument_types"], "0007_argument_types, and 1 after it"),
    ],
)
def test_with_every_table_there_a_worker_still_names_the_migration_that_it_lacks(applied, names, wanted):
    check()
    applied.filter(name__in=names).delete()
    with pytest.raises(SchedulerError) as refused:
        check()
    assert str(refused.value) == f"The database lacks the migration django_chronis.{wanted}. Run: manage.py migrate"


def test_tables_that_were_made_without_migrations_will_do(applied):
    applied.delete()
    check()


def test_a_site_that_keeps_migrations_of_its_own_is_not_asked_for_ours(applied, settings):
    settings.MIGRATION_MODULES = {"django_chronis": "mysite.chronis_migrations"}
    applied.exclude(name="0001_initial").delete()
    check()
