"""The comparison with the peers as a small SVG."""

from html import escape
from statistics import median

from benchmarks.report import Results, number, rounds_of
from benchmarks.scenarios import SCENARIOS

_PANELS = [
    ("burst", "runs/s", "Runs a second: one-shots due together (more is better)"),
    ("lateness", "ms p99", "Lateness at p99, in ms: 100 jobs due each second (less is better)"),
]
_NAMES = {"chronis": "django-chronis", "apscheduler": "APScheduler", "floor": "raw SQL, no engine"}
_WIDTH, _LEFT, _LONGEST, _LINE = 640, 160, 410, 26
# It paints its own background, because a page's theme need not be the system's.
_STYLE = """<style>
text { font: 14px system-ui, sans-serif; fill: #1f2328 } .title { font-weight: 600 }
.paper { fill: #ffffff } .bar { fill: #8c959f } .chronis { fill: #0969da }
.floor { fill: none; stroke: #8c959f; stroke-dasharray: 4 3 }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .paper { fill: #0d1117 } .chronis { fill: #4493f8 } }
</style>"""


def chart(results: Results) -> str | None:
    """None if the results have neither of the scenarios that it shows."""
    parts, spoken, y = [], [], 4
    for scenario, unit, title in _PANELS:
        medians = [
            (median(values), row.case.contender)
            for row in SCENARIOS[scenario].rows
            if row.unit == unit and (values := rounds_of(results, row.case, unit))
        ]
        # A contender that was measured in two set-ups is shown at its best.
        bars = {contender: value for value, contender in sorted(medians, reverse=unit != "runs/s")}
        if scenario not in results["scenarios"] or not bars:
            continue
        y += _LINE
        parts.append(f'<text class="title" x="16" y="{y}">{escape(title)}</text>')
        spoken.append(f"{title}.")
        for contender, value in sorted(bars.items(), key=lambda bar: bar[1], reverse=unit == "runs/s"):
            y += _LINE
            name, width = _NAMES.get(contender, contender), max(1, round(_LONGEST * value / max(bars.values())))
            style = contender if contender in ("chronis", "floor") else "bar"
            parts += [
                f'<text x="{_LEFT - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect class="{style}" x="{_LEFT}" y="{y - 14}" width="{width}" height="18" rx="2"/>',
                f'<text x="{_LEFT + width + 8}" y="{y}">{number(value)}</text>',
            ]
            spoken.append(f"{name}: {number(value)}.")
        y += 18
    if not parts:
        return None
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
