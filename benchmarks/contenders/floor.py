"""The floor: three writes a run on our own tables, in raw SQL, in batches of 100, with the job called inline.

It advances the schedule, inserts the run and finishes the run. It has no lease, fencing, threads or log.
"""

import time

import psycopg

from benchmarks.calls import job
from benchmarks.order import Order

FIRE = """
WITH due AS (
    SELECT id, next_slot FROM django_chronis_schedule
    WHERE lane = %s AND due_at <= now() ORDER BY due_at LIMIT 100 FOR NO KEY UPDATE SKIP LOCKED
), advanced AS (
    UPDATE django_chronis_schedule s
    SET next_slot = NULL, due_at = NULL, status = 'completed', ended_at = now(), last_sequence = last_sequence + 1
    WHERE s.id = ANY(ARRAY(SELECT id FROM due))
    RETURNING s.id, s.last_sequence, s.args_json
), made AS (
    INSERT INTO django_chronis_run (
        id, schedule_id, sequence, status, scheduled_for, slots, manual, catch_up, created_at, attempt,
        stoppable, stop_requested, started_at
    )
    SELECT 'run_' || id, id, last_sequence, 'running', next_slot, 1, false, false, now(), 1, false, false, now()
    FROM advanced JOIN due USING (id)
)
SELECT 'run_' || id, args_json FROM advanced
"""
FINISH = "UPDATE django_chronis_run SET status = 'succeeded', finished_at = now() WHERE id = ANY(%s)"


def main(order: Order) -> None:
    # A plan that was prepared while the table of runs was empty would go on scanning it.
    with psycopg.connect(order.url, autocommit=True, prepare_threshold=None) as connection:
        connection.execute("SET enable_seqscan = off")
        (lane,) = connection.execute("SELECT lane FROM django_chronis_schedule LIMIT 1").fetchone()
        order.tell("ready")
        time.sleep(max(0, order.told("due") - time.time()))
        while True:
            if not (fired := connection.execute(FIRE, [lane]).fetchall()):
                time.sleep(0.01)
                continue
            for _, args in fired:
                job(int(args[1:-1]))
            connection.execute(FINISH, [[run_id for run_id, _ in fired]])


if __name__ == "__main__":
    main(Order.received())
