"""Limits on a process's memory: reading one, and measuring a process against it."""

import mmap
import re
from pathlib import Path

SIZE_FORM = "a size of 1M or more, such as '500M' or '2G', on Linux"
_SIZE = re.compile(r"\s*(\d{1,15}(?:\.\d+)?)\s*(?:([kmg])i?)?b?\s*", re.IGNORECASE)
_MEGABYTE = 1024**2


def parse_size(given: object) -> int | None:
    """In bytes. None if it does not have SIZE_FORM. A small bare number is refused, since its unit is unclear."""
    match = _SIZE.fullmatch(str(given))
    size = int(float(match[1]) * 1024 ** " kmg".index((match[2] or " ").lower())) if match else 0
    return size if size >= _MEGABYTE and Path("/proc/self/statm").exists() else None


def describe_size(size: int) -> str:
    return f"{size / _MEGABYTE:,.0f}M"


def resident_bytes(pid: int) -> int:
    """0 for a process that is gone."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE
    except (FileNotFoundError, ProcessLookupError):
        return 0
