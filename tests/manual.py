"""Reading the manual's examples."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
