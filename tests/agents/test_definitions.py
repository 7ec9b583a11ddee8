import pytest

from django_chronis import AgentTools


@pytest.mark.once
@pytest.mark.parametrize(
    ("name", "words", "longest"),
    [
        ("update_schedule", "Giving delay or at makes it one-time", 261),
        ("snooze_schedule", "this is an extra fire", 373),
    ],
)
def test_a_tool_names_its_surprising_effect_briefly(name, words, longest):
    """A model is sent the definitions with every request."""
    [text] = [each["description"] for each in AgentTools("user:7").definitions("anthropic") if each["name"] == name]
    assert words in text
    assert len(text) <= longest
