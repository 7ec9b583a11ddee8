import os
import sys
from typing import Any


def address(function: Any) -> tuple[str, str] | None:
    """The module and name by which a child process can import the function, if there are any."""
    module, name = getattr(function, "__module__", None), getattr(function, "__qualname__", None)
    if os.name != "posix" or not module or not name or module == "__main__":
        return None
    if getattr(sys.modules.get(module), "__spec__", None) is None:
        return None
    found: object = sys.modules[module]
    for part in name.split("."):
        found = getattr(found, part, None)
    return (module, name) if found == function else None
