import pytest

from django_chronis import scheduler
from tests.admin.browsing import IN_A_BROWSER, browse, clock  # noqa: F401

pytestmark = IN_A_BROWSER

LABEL = "cell => getComputedStyle(cell, '::before').content"


@pytest.mark.parametrize(
    ("model", "cell", "label"),
    [("queue", "td.field-running", "Running"), ("worker", "td.field-concurrency div", "Concurrency")],
)
def test_a_figure_has_its_label_on_a_phone_and_only_there(browse, clock, model, cell, label):  # noqa: F811
    scheduler.every(hours=1).run("note")
    clock.advance(hours=1)
    with browse() as page:
        page.click(f".model-{model} th a")
        assert page.locator(cell).first.evaluate(LABEL) == "none"
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.locator(cell).first.is_visible()
        assert page.locator(cell).first.evaluate(LABEL) == f'"{label}"'
