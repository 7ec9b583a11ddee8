import pytest

from django_chronis import InMemoryStorage, PollingScheduler, SchedulerError
from django_chronis.importers import import_from
from tests.importers.sources import carry

pytestmark = [pytest.mark.once, pytest.mark.django_db]


@pytest.mark.parametrize("source", ["celery-beat", "django-q"])
def test_a_site_that_never_had_the_scheduler_is_told_so(source):
    with pytest.raises(SchedulerError, match=r"There is no table django_\w+ to import from"):
        carry(source)


def test_an_unknown_source_is_refused_with_the_known_ones():
    with pytest.raises(SchedulerError, match="'celery-beat', 'django-q'"):
        carry("celery")


def test_a_standalone_store_is_sent_to_the_sites_command():
    with pytest.raises(SchedulerError, match=r"manage\.py chronis import-from django-q"):
        import_from(PollingScheduler(InMemoryStorage()).gateway.caller(), "django-q")
