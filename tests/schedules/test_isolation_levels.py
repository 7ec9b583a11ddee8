from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from django_chronis import AgentTools, scheduler


@pytest.mark.databases("postgresql", "mysql")
@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_creates_for_one_owner_all_get_an_answer_and_keep_the_quota(transactional_db, monkeypatch, level):
    if connection.vendor == "mysql":
        option = {"isolation_level": level}
    else:  # As a server's own default would, which Django knows nothing of.
        option = {"options": "-c default_transaction_isolation=" + level.replace(" ", r"\ ")}
    monkeypatch.setitem(connection.settings_dict, "OPTIONS", connection.settings_dict["OPTIONS"] | option)
    tools = AgentTools(owner="ada", max_active=30)

    def create(number):
        try:
            return [tools.call("create_schedule", {"title": "Tea", "delay": "1h"}).get("error") for _ in range(5)]
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        errors = [error for errors in threads.map(create, range(8)) for error in errors if error]
    assert [error["code"] for error in errors] == ["quota_exceeded"] * 10
    assert len(scheduler.query_jobs({"owner": "ada"})) == 30
