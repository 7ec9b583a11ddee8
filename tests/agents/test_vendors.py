"""The definitions against the vendors' own SDKs, and the documented loops against a stand-in on loopback."""

import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from django_chronis import AgentTools, InvalidScheduleError, scheduler
from tests.processes import ROOT

pytestmark = pytest.mark.once

CALL = {"title": "Tea", "delay": "30m"}


def test_the_schemas_are_valid_and_flat_and_say_what_the_tools_enforce():
    from jsonschema import Draft202012Validator

    schemas = {
        each["name"]: each["input_schema"] for each in AgentTools("a", functions=["greet"]).definitions("anthropic")
    }
    assert len(schemas) == 11
    for schema in schemas.values():
        Draft202012Validator.check_schema(schema)
        assert set(schema) == {"type", "properties", "required", "additionalProperties"}
    create = Draft202012Validator(schemas["create_schedule"])
    assert create.is_valid({**CALL, "function": "greet", "arguments": {"name": "Ada"}})
    assert create.is_valid({**CALL, "exclude": ["sat"], "if_excluded": "after"})
    assert not any(map(create.is_valid, [{**CALL, "exclude": [6]}, {**CALL, "if_excluded": "later"}]))
    update = Draft202012Validator(schemas["update_schedule"])
    assert [update.is_valid({"id": "a", "clear": [name]}) for name in ("end_at", "title")] == [True, False]
    assert not any(map(create.is_valid, [{"delay": "30m"}, {**CALL, "owner": "b"}, {**CALL, "function": "note"}]))


def test_only_offered_functions_are_described_and_without_their_default_values():
    @scheduler.function("send")
    def send(to: str, token="s3cret", **extra):
        """Send the report.

        Private notes.
        """

    def properties(**options):
        return AgentTools("a", **options).definitions("mcp")[0]["inputSchema"]["properties"]

    assert properties(functions=["send"])["function"]["description"].endswith(
        "\nsend(to: str, token = ...): Send the report."
    )
    assert not {"function", "arguments"} & properties().keys()


def test_each_format_passes_its_sdks_own_type_with_nothing_dropped():
    from anthropic.types import ToolParam
    from mcp.types import Tool
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.responses import FunctionToolParam
    from pydantic import TypeAdapter

    tools = AgentTools("a", functions=["greet"])
    for format, type in {
        "anthropic": ToolParam,
        "openai": ChatCompletionFunctionToolParam,
        "openai-responses": FunctionToolParam,
    }.items():
        assert TypeAdapter(list[type]).validate_python(tools.definitions(format), strict=True) == tools.definitions(
            format
        )
    for each in tools.definitions("mcp"):
        assert Tool.model_validate(each).model_dump(by_alias=True, exclude_unset=True) == each
    with pytest.raises(InvalidScheduleError, match="Did you mean 'anthropic'"):
        tools.definitions("Anthropic")


def anthropic_answer(request):
    if len(request["messages"]) == 1:
        block = {"type": "tool_use", "id": "call_1", "name": request["tools"][0]["name"], "input": CALL}
    else:
        [result] = request["messages"][2]["content"]
        assert result["tool_use_id"] == request["messages"][1]["content"][0]["id"]
        block = {"type": "text", "text": confirm(result["content"])}
    return {"id": "m", "type": "message", "role": "assistant", "content": [block]}


def responses_answer(request):
    if len(request["input"]) == 1:
        name = request["tools"][0]["name"]
        return {"output": [{"type": "function_call", "call_id": "call_1", "name": name, "arguments": json.dumps(CALL)}]}
    _, call, result = request["input"]
    assert result["call_id"] == call["call_id"]
    text = {"type": "output_text", "text": confirm(result["output"]), "annotations": []}
    return {"output": [{"type": "message", "role": "assistant", "content": [text]}]}


def completions_answer(request):
    if len(request["messages"]) == 1:
        function = {"name": request["tools"][0]["function"]["name"], "arguments": json.dumps(CALL)}
        message = {"tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
    else:
        _, asked, result = request["messages"]
        assert result["tool_call_id"] == asked["tool_calls"][0]["id"]
        message = {"content": confirm(result["content"])}
    return {"choices": [{"index": 0, "message": {"role": "assistant", **message}}]}


def confirm(reply):
    return f"Set for {json.loads(reply)['schedule']['next_times'][0]}."


class StandIn(BaseHTTPRequestHandler):
    answers = {
        "/v1/messages": anthropic_answer,
        "/v1/responses": responses_answer,
        "/v1/chat/completions": completions_answer,
    }

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(self.answers[self.path](request)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def stand_in(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for vendor, url in ("ANTHROPIC", address), ("OPENAI", f"{address}/v1"):
            monkeypatch.setenv(f"{vendor}_BASE_URL", url)
            monkeypatch.setenv(f"{vendor}_API_KEY", "for-the-stand-in")
        monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield
        server.shutdown()


@pytest.mark.parametrize("heading", ["Anthropic", "OpenAI Responses", "OpenAI Chat Completions"])
def test_the_documented_loop_runs_with_the_vendors_sdk(heading, stand_in, clock):
    page, names = (ROOT / "docs" / "agents.md").read_text(), {}
    exec(re.search(f"### {heading}\n\n```python\n(.*?)```", page, re.DOTALL)[1], names)
    said = names["chat"](AgentTools("user:7", timezone="Asia/Seoul"), "a-model", "Remind me of my tea in half an hour.")
    assert said == "Set for 2027-01-04T19:30:00+09:00."
    assert [job.name for job in scheduler.query_jobs({"owner": "user:7"})] == ["Tea"]
