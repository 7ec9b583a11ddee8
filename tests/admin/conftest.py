import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client


@pytest.fixture
def staff(db):
    """Call it with permissions' codenames for a signed-in client."""

    def sign_in(*codenames, **options):
        user = User.objects.create(username=f"staff{User.objects.count()}", is_staff=True)
        user.user_permissions.set([Permission.objects.get(codename=name) for name in codenames])
        client = Client(**options)
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def ada(db):
    client = Client()
    client.force_login(User.objects.create(username="ada", is_staff=True, is_superuser=True))
    return client
