"""What the harness asks of a contender's process, and what the process answers."""

import json
import os
import random
import time
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

EACH_SECOND = 100
INTO_FLOOD_SECONDS = 3.1  # Halfway through one of the flood's jobs, which all begin and end together.
TASK_WORK = ("drain", "mix", "enqueue", "enqueue-many", "lone", "wal", "snapshot")
SLEEPING_WORK = ("sleepers", "no-sleepers")
WORKFLOW_WORK = ("steps", "workflows", "gather", *SLEEPING_WORK)
STEPS_IN_EACH = 10
WAITING_WORK = ("beside-limit", "beside-lock")
WAITING_FOR_EACH_DUE = 10
FUNCTIONS = [f"job_{number}" for number in range(50)]
QUEUES = ["default", *(f"queue_{number}" for number in range(1, 20))]
OWNERS = 1000
SLEEP_SECONDS = 0.05


class Call(NamedTuple):
    function: str
    args: tuple[float, ...]
    queue: str = QUEUES[0]
    owner: str | None = None


@dataclass(frozen=True)
class Order:
    folder: str
    url: str
    contender: str
    work: str
    size: int
    threads: int
    processes: int
    pooled: bool
    notify: bool
    functions: int
    redis_url: str
    redis_prefix: str
    lead: float = 0  # Seconds in which to store the work and start up.

    @classmethod
    def received(cls) -> "Order":
        return cls(**json.loads(os.environ["BENCHMARK_ORDER"]))

    def environment(self) -> dict[str, str]:
        site = "task_site" if self.work in TASK_WORK else "workflow_site" if self.work in WORKFLOW_WORK else "site"
        return {
            "BENCHMARK_ORDER": json.dumps(asdict(self)),
            "BENCHMARK_FOLDER": self.folder,
            "DATABASE_URL": self.url,
            "DJANGO_SETTINGS_MODULE": f"benchmarks.{site}.settings",
        }

    def django_database(self) -> dict[str, Any]:
        """For the peers, whose environments have nothing to read a URL with."""
        url = urlsplit(self.url)
        return {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": url.path[1:],
            "USER": unquote(url.username or ""),
            "PASSWORD": unquote(url.password or ""),
            "HOST": url.hostname,
            "PORT": url.port or "",
        }

    def calls(self) -> list[Call]:
        """The same for every contender. The functions take turns.

        In the mix, any function's task can be in any queue and have any owner, and one of each hundred sleeps.
        """
        calls = [Call(FUNCTIONS[number % self.functions], (number,)) for number in range(self.size)]
        if self.work != "mix":
            return calls
        chance = random.Random(0)
        for first in range(0, self.size, 100):
            number = chance.randrange(first, min(first + 100, self.size))
            calls[number] = calls[number]._replace(args=(number, SLEEP_SECONDS))
        return [call._replace(queue=chance.choice(QUEUES), owner=f"shop:{chance.randrange(OWNERS)}") for call in calls]

    def workflows(self) -> list[tuple[int, int]]:
        """For each, the number of its first step, and how many it has."""
        if self.work == "steps":
            return [(0, self.size)]
        return [(number * STEPS_IN_EACH, STEPS_IN_EACH) for number in range(self.size)]

    def delay(self, number: int) -> float:
        """Seconds from the first job's due time to this one's."""
        if self.work == "flood" and number == self.size - 1:
            return INTO_FLOOD_SECONDS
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
