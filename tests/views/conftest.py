import pytest
from django.contrib.auth.models import Permission
from django.test import Client


def owner_for(request):
    return request.user.last_name


@pytest.fixture
def person(db, django_user_model):
    """Makes a signed-in client. Under the fixture `owners`, `owner` is what OWNER_FOR_REQUEST gives for it."""

    def sign_in(*permissions, owner="", **options):
        name = f"olga{django_user_model.objects.count()}"  # Not hex, or a random id could hold it.
        user = django_user_model.objects.create(username=name, last_name=owner)
        user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
        client = Client(**options)
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def operator(person):
    return person("view_job", "view_rule", "operate_job", "operate_rule")


@pytest.fixture
def owners(settings):
    settings.CHRONIS = {"OWNER_FOR_REQUEST": "tests.views.conftest.owner_for"}
