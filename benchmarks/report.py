"""The figures as Markdown, with where they were measured."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import brokers, databases
from benchmarks.environments import PEERS, peer_version
from benchmarks.scenarios import COMPARISONS, ON_REDIS, SCENARIOS, Case, Row, Target

Results = dict[str, Any]

_VENDORS = {"postgres": "PostgreSQL", "mysql": "MySQL-compatible server", "sqlite": "SQLite"}


def versions(cases: list[Case], servers: dict[str, str]) -> dict[str, str]:
    found = {"Python": platform.python_version()} | {name: version(name) for name in ("django-chronis", "Django")}
    for vendor, name in _VENDORS.items():
        if any(case.vendor == vendor for case in cases):
            found[name] = databases.describe(vendor, servers.get(vendor))
    if any(case.contender in ON_REDIS for case in cases):
        found["Redis"] = brokers.describe(servers["redis"])
    return found | {peer: peer_version(peer) for peer in PEERS if any(case.contender == peer for case in cases)}


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine()
    )
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{os.cpu_count()} cores ({model}) shared with the databases, {memory:.0f} GiB, {platform.system()}"


def rounds_of(results: Results, case: Case, unit: str) -> list[float]:
    return results["cases"].get(case.name, {}).get("figures", {}).get(unit, [])


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def markdown(results: Results) -> str:
    lines = []
    for name in results["scenarios"]:
        scenario = SCENARIOS[name]
        if rows := [_cells(results, row) for row in scenario.rows if row.case.name in results["cases"]]:
            lines += [f"### {scenario.title}", "", *_targets(results, scenario.targets)]
            lines += ["| Case | Size | Median | Rounds | Ratio | Target | |"]
            lines += ["|---|--:|--:|---|--:|---|---|", *(f"| {' | '.join(cells)} |" for cells in rows), ""]
    used = ", ".join(f"{name} {found}" for name, found in results["versions"].items())
    lines += [
        "A ratio is our median over the peer's or, between two cases of ours, this one's over the plain case's.",
        "",
        f"Measured on {results['date']} with `{results['command']}`: {results['hardware']}. {used}.",
    ]
    return "\n".join(lines)


def _targets(results: Results, targets: tuple[Target, ...]) -> list[str]:
    rows = [_target_cells(results, target) for target in targets if target.case.name in results["cases"]]
    head = ["| Work | Ours | Over | Ratio | Target | |", "|---|--:|---|--:|---|---|"]
    return [*head, *(f"| {' | '.join(cells)} |" for cells in rows), ""] if rows else []


def _target_cells(results: Results, target: Target) -> list[str]:
    medians = {
        case: median(values)
        for case in (target.case, *target.over)
        if (values := rounds_of(results, case, target.unit))
    }
    judged = ours = medians.pop(target.case, None)
    over = ratio = wanted = verdict = ""
    if target.over:
        judged = None
        if ours is not None and medians:
            best = max(medians, key=medians.__getitem__)
            judged = ours / medians[best]
            over, ratio = f"{best.name}: {number(medians[best])}", f"{judged:.2f}x"
    if target.bound:
        words, bound = target.bound
        wanted = f"{words} {bound:,}{'x' if target.over else ''}"
        if judged is not None:
            verdict = "met" if COMPARISONS[words](judged, bound) else "**missed**"
    if any(results["cases"].get(case.name, {}).get("failures") for case in (target.case, *target.over)):
        verdict = "**failed**"
    return [target.work, "" if ours is None else f"{number(ours)} {target.unit}", over, ratio, wanted, verdict]


def _cells(results: Results, row: Row) -> list[str]:
    entry, values = results["cases"][row.case.name], rounds_of(results, row.case, row.unit)
    other = row.over or row.under
    middle = judged = median(values) if values else None
    if other:
        others = rounds_of(results, other, row.unit)
        judged = (median(others) / middle if row.over else middle / median(others)) if values and others else None
    target = verdict = ""
    if row.target:
        words, bound = row.target
        target = f"{words} {bound:,}{'x' if other else ''}"
        if judged is not None:
            verdict = "met" if COMPARISONS[words](judged, bound) else "**missed**"
    if entry["failures"]:
        verdict = f"**failed**: {entry['failures'][0].splitlines()[0]}"
    return [
        row.case.name,
        f"{entry['size']:,}",
        "" if middle is None else f"{number(middle)} {row.unit}",
        " / ".join(map(number, values)),
        f"{judged:.2f}x" if other and judged is not None else "",
        target,
        verdict,
    ]
