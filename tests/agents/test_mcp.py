"""The MCP SDK's own client, over stdio, against the installed commands."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from django_chronis import SchedulerError, scheduler
from django_chronis.agents.mcp_server import serve
from tests.processes import ROOT, database_url

pytestmark = pytest.mark.once


def converse(conversation, command, *arguments, env=None, **options):
    from mcp import Client, StdioServerParameters

    async def connect():
        variables = {"PYTHONPATH": str(ROOT), **(env or {})}
        server = StdioServerParameters(command=str(command), args=list(map(str, arguments)), env=variables, cwd=ROOT)
        async with asyncio.timeout(120), Client(server, **options) as client:
            return await conversation(client)

    return asyncio.run(connect())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    reply = json.loads(result.content[0].text)
    assert (result.structured_content, result.is_error) == (reply, not reply["ok"])
    return reply


def test_a_desktop_agent_lists_the_tools_and_creates_collects_and_cancels(tmp_path):
    from mcp import MCPError

    async def conversation(client):
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert len(hints) == 11
        assert {name for name in hints if hints[name].read_only_hint} == {
            "list_schedules",
            "get_schedule",
            "get_current_time",
        }
        writers = {name: hint for name, hint in hints.items() if not hint.read_only_hint}
        assert [name for name, hint in writers.items() if not hint.destructive_hint] == ["create_schedule"]

        await call(client, "create_schedule", title="차", delay="1ms", message="Ready")
        while not (events := (await call(client, "collect_due_events"))["events"]):
            pass
        assert [(each["title"], each["payload"], each["owner"]) for each in events] == [
            ("차", {"message": "Ready"}, "local")
        ]

        daily = (await call(client, "create_schedule", title="Walk", cron="0 9 * * *"))["schedule"]
        assert daily["next_times"][0].endswith("T09:00:00+09:00")
        assert (await call(client, "cancel_schedule", id=daily["id"]))["schedule"]["status"] == "cancelled"
        assert (await call(client, "list_schedules"))["schedules"] == []
        with pytest.raises(MCPError, match=r"no tool 'list_schedule'\. Did you mean 'list_schedules'") as refused:
            await client.call_tool("list_schedule", {})
        assert refused.value.code == -32602
        assert (await call(client, "create_schedule", title=["x"]))["error"]["code"] == "invalid_arguments"

    command = Path(sys.executable).with_name("agent-scheduler")
    converse(conversation, command, "--db", tmp_path / "store.sqlite3", "mcp", "--timezone", "Asia/Seoul")


def test_a_site_serves_its_functions_to_a_client_with_the_older_handshake(transactional_db):
    async def conversation(client):
        return await call(
            client, "create_schedule", title="Hi", delay="1h", function="greet", arguments={"name": "Ada"}
        )

    env = {"DJANGO_SETTINGS_MODULE": "tests.site.settings", "DATABASE_URL": database_url()}
    command = "-m", "django", "chronis", "mcp", "--owner", "user:7", "--function", "greet"
    reply = converse(conversation, sys.executable, *command, env=env, mode="legacy")
    assert reply["ok"], reply
    job = scheduler.get_job(reply["schedule"]["id"])
    assert (job.owner, job.function, job.kwargs) == ("user:7", "greet", {"name": "Ada"})


def test_the_server_does_not_start_with_an_unknown_function(db):
    with pytest.raises(SchedulerError, match="Did you mean 'greet'"):
        serve(scheduler, owner="local", functions=["gret"])
