"""Who is asking for an operation, and how far they may reach."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from django_chronis.conf import Settings
from django_chronis.db.row_access import Rows
from django_chronis.db.store import Store
from django_chronis.errors import warn_caller
from django_chronis.registry.functions import Registry
from django_chronis.runs.notifications import publish_here
from django_chronis.runs.unit_of_work import Transactions, UnitOfWork
from django_chronis.storable import LABEL_LENGTH, storable
from django_chronis.values import label

T = TypeVar("T")
PYTHON = "python"


@dataclass(frozen=True)
class Quota:
    """None means no limit. Arming an ended schedule again counts as a create."""

    max_active: int | None = None
    min_interval: float | None = None
    max_creates_per_hour: int | None = None
    max_bytes: int | None = None


@dataclass(frozen=True)
class Caller:
    """Who is asking, by which way in, and how far they may reach.

    With an `owner` it reaches only that owner's rules, and jobs whose function is among `functions`.
    """

    store: Store
    settings: Settings
    registry: Registry
    name: str = PYTHON
    actor: str | None = None
    owner: str | None = None
    functions: tuple[str, ...] = ()
    quota: Quota | None = None
    warn: Callable[[str], object] = warn_caller
    accepts_unregistered: bool = False  # With a warning, as the Python API always does.

    def __post_init__(self) -> None:
        if self.owner is not None:
            label("owner", self.owner)

    def transact(self, work: Callable[[UnitOfWork], T], *, savepoint: bool = True) -> T:
        """Do `work` as one unit."""
        return Transactions(Rows(self.store), self.store.clock, publish_here).run(work, savepoint=savepoint)

    @property
    def audited_actor(self) -> str | None:
        actor = self.actor or self.owner
        return actor and storable(actor)[:LABEL_LENGTH]

    @property
    def who(self) -> str:
        """For the reason on a run: "by ada (admin)"."""
        actor = self.actor or self.owner
        return f"by {actor} ({self.name})" if actor else f"through {self.name}"
