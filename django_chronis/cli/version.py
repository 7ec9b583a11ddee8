"""What `--version` prints."""

from argparse import Action, ArgumentParser
from typing import Any


def version_line() -> str:
    from importlib import metadata  # Late: it is slow to import.

    try:
        return f"django-chronis {metadata.version('django-chronis')}"
    except metadata.PackageNotFoundError:
        return "django-chronis (not installed as a package)"


class PrintVersion(Action):
    """Unlike argparse's own, it looks the version up only when asked."""

    def __call__(self, parser: ArgumentParser, *args: Any, **kwargs: Any) -> None:
        print(version_line())
        parser.exit()
