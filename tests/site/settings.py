"""The site that the tests run in. DATABASE_URL picks the database; TEST_CHRONIS is the setting, as JSON."""

import os
import tempfile

import environ

from example_project.settings import *  # noqa: F403
from example_project.settings import INSTALLED_APPS

env = environ.Env()

# A name of its own for each test run, and for SQLite a file, which other processes can open.
_name = f"test_chronis_{os.getpid()}"
_file = os.path.join(tempfile.gettempdir(), f"{_name}.sqlite3")
DATABASES = {"default": env.db_url("DATABASE_URL", default=f"sqlite:///{_file}")}
DATABASES["default"]["TEST"] = {"NAME": _file if "sqlite" in DATABASES["default"]["ENGINE"] else _name}

INSTALLED_APPS = [*(app for app in INSTALLED_APPS if app != "example_project.shop"), "tests.site"]
DEBUG = env.bool("DEBUG", default=False)
TIME_ZONE = env.str("TEST_TIME_ZONE", default="UTC")
USE_TZ = env.bool("TEST_USE_TZ", default=True)
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CHRONIS = env.json("TEST_CHRONIS", default={})
if pool_size := env.int("TEST_POOL_SIZE", default=0):
    DATABASES["default"]["OPTIONS"] = {"pool": {"min_size": pool_size}}
