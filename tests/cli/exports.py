"""Writing and comparing exports."""

import json

from django_chronis import scheduler

RULE = {"format": 1, "id": "a", "trigger_type": "cron", "trigger_args": {"cron": "0 9 * * *"}}


def ndjson(*records):
    return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)


def state():
    caller = scheduler.gateway.caller()
    return {each.job_id: (each.info(), each.upcoming(12), each.held, each.key) for each in caller.store.schedules}
