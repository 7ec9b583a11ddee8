"""The completer stores the runners' outcomes, a batch at a time."""

from django_chronis.engine.finish import finish
from django_chronis.engine.openings import Openings
from django_chronis.engine.pacing import Pacing
from django_chronis.logs import logger
from django_chronis.runners.completions import Completions
from django_chronis.state.unit_of_work import Transactions

BATCH = 500
BATCH_BYTES = 8 * 1024 * 1024


class Completer:
    def __init__(
        self, transactions: Transactions, worker: str, completions: Completions, pacing: Pacing, openings: Openings
    ) -> None:
        self._transactions, self._worker, self._completions, self._pacing = transactions, worker, completions, pacing
        self._openings = openings
        self._share = 1.0  # Of a whole batch. One that was cut may have been too large.

    def gather(self) -> None:
        if 0 < len(self._completions) < BATCH // 2 and self._completions.weight < BATCH_BYTES:
            self._pacing.gather()

    def store_batch(self) -> bool:
        """Completions stay queued until they are stored. False if some must wait for a lock."""
        if not (batch := self._completions.peek(max(int(BATCH * self._share), 1), int(BATCH_BYTES * self._share))):
            return True
        try:
            finished = self._transactions.run(lambda unit: finish(unit, batch))
        except Exception:
            self._share = max(min(self._share, len(batch) / BATCH) / 2, 1 / BATCH)
            raise
        self._share = min(self._share * 1.5, 1)
        self._completions.remove(len(batch), put_back=finished.busy)
        for completion in finished.disowned:
            if completion.run.worker == self._worker:
                logger.warning("The result of %s is ignored: this worker no longer owns the run.", completion.run.id)
        if self._openings.runs_ended(each.run for each in batch) or finished.readied:
            self._pacing.poll_now.set()
        self._pacing.room_freed()
        return not finished.busy
