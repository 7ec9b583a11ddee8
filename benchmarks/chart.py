"""The comparison with the peers as a small SVG."""

from html import escape
from statistics import median

from benchmarks.report import Results, number, rounds_of
from benchmarks.scenarios import HEADLINE, SCENARIOS

_TITLE = "No-op tasks a second, over 50 functions, from a cold start"
_NAMES = {
    "chronis": "django-chronis",
    "celery": "Celery on Redis",
    "django-vtasks-redis": "django-vtasks on Redis",
}
_WIDTH, _LEFT, _LONGEST, _LINE = 640, 190, 380, 26
# It paints its own background, because a page's theme need not be the system's.
_STYLE = """<style>
text { font: 14px system-ui, sans-serif; fill: #1f2328 } .title { font-weight: 600 }
.paper { fill: #ffffff } .bar { fill: #8c959f } .chronis { fill: #0969da }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .paper { fill: #0d1117 } .chronis { fill: #4493f8 } }
</style>"""


def chart(results: Results) -> str | None:
    """None if the results have no drain of 50 functions."""
    medians = [
        (median(values), row.case.contender)
        for scenario in SCENARIOS.values()
        for row in scenario.rows
        if (row.case.work, row.case.functions) == (HEADLINE.work, HEADLINE.functions)
        and (values := rounds_of(results, row.case, "tasks/s"))
    ]
    # A contender that was measured in several set-ups is shown at its best.
    if not (bars := {contender: value for value, contender in sorted(medians)}):
        return None
    y = 4 + _LINE
    parts, spoken = [f'<text class="title" x="16" y="{y}">{_TITLE}</text>'], [f"{_TITLE}."]
    for contender, value in sorted(bars.items(), key=lambda bar: bar[1], reverse=True):
        y += _LINE
        name, width = _NAMES.get(contender, contender), max(1, round(_LONGEST * value / max(bars.values())))
        style = "chronis" if contender == "chronis" else "bar"
        parts += [
            f'<text x="{_LEFT - 8}" y="{y}" text-anchor="end">{name}</text>',
            f'<rect class="{style}" x="{_LEFT}" y="{y - 14}" width="{width}" height="18" rx="2"/>',
            f'<text x="{_LEFT + width + 8}" y="{y}">{number(value)}</text>',
        ]
        spoken.append(f"{name}: {number(value)}.")
    y += 18
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" viewBox="0 0 {_WIDTH} {y}">',
            f"<title>{escape(' '.join(spoken))}</title>",
            _STYLE,
            f'<rect class="paper" width="{_WIDTH}" height="{y}" rx="6"/>',
            *parts,
            "</svg>\n",
        ]
    )
