import pytest

pytestmark = [pytest.mark.once, pytest.mark.services]

SITE = """
SECRET_KEY = "x"
INSTALLED_APPS = ["django_tenants", "django.contrib.contenttypes", "django_chronis"]
DATABASES = {"default": {"ENGINE": "django_tenants.postgresql_backend", "NAME": "never_opened"}}
DATABASE_ROUTERS = ["django_tenants.routers.TenantSyncRouter"]
TENANT_MODEL = "contenttypes.ContentType"
SHARED_APPS, TENANT_APPS = ["django_tenants"], ["django.contrib.contenttypes"]
"""
TYPES = """
HAS_MULTI_TYPE_TENANTS, MULTI_TYPE_DATABASE_FIELD = True, "kind"
TENANT_TYPES = {"public": {"APPS": SHARED_APPS}, "shop": {"APPS": ["django_chronis.apps.ChronisConfig"]}}
"""


@pytest.mark.parametrize(
    ("lines", "status", "told"),
    [
        ("SHARED_APPS += ['django_chronis']", 0, ["no issues"]),
        ("TENANT_APPS += ['django_chronis']", 1, ["E009", "is in TENANT_APPS", "Put it in SHARED_APPS only"]),
        ("SHARED_APPS = TENANT_APPS = INSTALLED_APPS", 0, ["W003", "Put it in SHARED_APPS only"]),
        (TYPES, 1, ["E009", "is in TENANT_TYPES['shop']['APPS']", "Put it in TENANT_TYPES['public']['APPS']"]),
    ],
    ids=["shared", "tenant", "both", "typed"],
)
def test_a_check_says_to_keep_the_app_out_of_tenants_schemas(launch, tmp_path, lines, status, told):
    (tmp_path / "tenants.py").write_text(SITE + lines)
    process = launch("-m", "django", "check", "--tag", "chronis", DJANGO_SETTINGS_MODULE="tenants")
    assert process.wait() == status, process.stderr
    assert [part for part in told if part not in process.stdout + process.stderr] == []
