"""What the harness asks of a contender's process, and the two things that the process answers."""

import json
import os
import time
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

EACH_SECOND = 100


@dataclass(frozen=True)
class Order:
    folder: str
    url: str
    work: str
    size: int
    threads: int
    pooled: bool
    lead: float = 0  # Seconds in which to store the work and start up.

    @classmethod
    def received(cls) -> "Order":
        return cls(**json.loads(os.environ["BENCHMARK_ORDER"]))

    def environment(self) -> dict[str, str]:
        return {"BENCHMARK_ORDER": json.dumps(asdict(self)), "BENCHMARK_FOLDER": self.folder, "DATABASE_URL": self.url}

    def delay(self, number: int) -> int:
        """Seconds from the first job's due time to this one's."""
        return number // EACH_SECOND if self.work == "steady" else 0

    def choose_due_times(self) -> list[datetime]:
        """When each job is due, by its number. The lead starts now."""
        due = round(time.time() + self.lead, 3)
        self.tell("due", due)
        first = datetime.fromtimestamp(due, UTC)
        return [first + timedelta(seconds=self.delay(number)) for number in range(self.size)]

    def tell(self, name: str, value: float = 0) -> None:
        draft = Path(self.folder, f"{name}.draft")
        draft.write_text(repr(value))
        draft.rename(draft.with_suffix(""))

    def told(self, name: str) -> float | None:
        path = Path(self.folder, name)
        return float(path.read_text()) if path.exists() else None
