"""The agent tools over the Model Context Protocol, on stdin and stdout."""

import asyncio
import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from django_chronis.agents.tools import AgentTools
from django_chronis.api.polling import PollingScheduler
from django_chronis.conf import suggestion
from django_chronis.errors import FunctionNotRegisteredError, shown

_INSTRUCTIONS = (
    "Schedules reminders and follow-ups that outlive this conversation. Nothing is pushed to you: call "
    "collect_due_events at the start of a conversation, and now and then during it."
)


def serve(
    scheduler: PollingScheduler,
    *,
    owner: str,
    timezone: str | None = None,
    namespace: str | None = None,
    target: str | None = None,
    functions: Sequence[str] = (),
) -> None:
    """Return when the client closes stdin. What is wrong with the set-up is raised before anything is served."""
    tools = AgentTools(
        owner, timezone=timezone, namespace=namespace, target=target, functions=functions, scheduler=scheduler
    )
    registered = scheduler.gateway.caller().registry.functions.by_name
    for name in functions or ():
        if name not in registered:
            raise FunctionNotRegisteredError(
                f"The function {shown(name)} is not registered. {suggestion(name, registered)}"
            )
    asyncio.run(_serve(tools))


async def _serve(tools: AgentTools) -> None:
    from mcp import MCPError, types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    async def list_tools(context: Any, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(each) for each in tools.definitions("mcp")])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await tools.acall(params.name, params.arguments)
        if not reply["ok"] and reply["error"]["code"] == "unknown_tool":  # The protocol's error, since no tool ran.
            raise MCPError(types.INVALID_PARAMS, reply["error"]["message"])
        text = types.TextContent(type="text", text=json.dumps(reply, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=reply, is_error=not reply["ok"])

    server: Server[Any] = Server(
        "agent-scheduler",
        version=version("django-chronis"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
