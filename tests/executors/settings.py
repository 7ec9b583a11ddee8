"""The test site with persistent connections, and a second alias for the same database."""

from tests.site.settings import *  # noqa: F403
from tests.site.settings import DATABASES, env

DATABASES["default"]["CONN_MAX_AGE"] = env.int("TEST_CONN_MAX_AGE", default=600)
DATABASES["other"] = dict(DATABASES["default"])
if env.bool("TEST_TENANTS", default=False):
    DATABASES["default"]["ENGINE"] = "django_tenants.postgresql_backend"
    TENANT_LIMIT_SET_CALLS = True
