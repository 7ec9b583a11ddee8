import pytest

from django_chronis import AgentTools


class Agent:
    """Calls the tools, and checks that a call went the way that the test expects."""

    def __init__(self, owner="user:7", **options):
        self.tools = AgentTools(owner, **options)

    def ok(self, tool, **arguments):
        reply = self.tools.call(tool, arguments)
        assert reply["ok"], reply
        return reply

    def refused(self, tool, **arguments):
        reply = self.tools.call(tool, arguments)
        assert not reply["ok"], reply
        return reply["error"]

    def create(self, **arguments):
        return self.ok("create_schedule", **{"title": "Tea", **arguments})["schedule"]


@pytest.fixture
def agent_for(clock):
    return Agent


@pytest.fixture
def agent(agent_for):
    return agent_for(timezone="Asia/Seoul", functions=["greet"])
