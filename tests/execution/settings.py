"""The test site with persistent connections, and a second alias for the same database."""

from tests.site.settings import *  # noqa: F403
from tests.site.settings import DATABASES, env

DATABASES["default"]["CONN_MAX_AGE"] = env.int("TEST_CONN_MAX_AGE", default=600)
DATABASES["other"] = dict(DATABASES["default"])
if env.bool("TEST_TENANTS", default=False):
    DATABASES["default"]["ENGINE"] = "django_tenants.postgresql_backend"
    TENANT_LIMIT_SET_CALLS = True
if env.bool("TEST_SENTRY", default=False):
    import sentry_sdk

    from tests.site import journal

    class ToJournal(sentry_sdk.Transport):
        def capture_envelope(self, envelope):
            if event := envelope.get_event():
                error = event["exception"]["values"][-1]
                frames = [frame["function"] for frame in error.get("stacktrace", {}).get("frames", [])]
                journal.append({"what": "sentry", "type": error["type"], "frames": frames[-1:]})

    sentry_sdk.init(transport=ToJournal(), auto_enabling_integrations=False)
