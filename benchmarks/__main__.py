"""Measure django-chronis beside its peers, in databases that are made for the purpose and dropped afterwards.

Prints Markdown. Exits with 1 if a measurement failed, as when a run was lost or doubled; a missed target is only
reported. Needs the `postgres` extra, a PostgreSQL superuser and Linux; `databases` also needs the `mysql` extra.
The peers on Redis need the `redis` extra and a server, on which they use keys with a prefix of their own.
"""

import argparse
import json
import signal
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import profiles, report
from benchmarks.chart import chart
from benchmarks.databases import is_local
from benchmarks.environments import compile_checkout
from benchmarks.processes import Spoiled
from benchmarks.scenarios import CONTENDERS, COUNTED_WORK, IDLE_WORK, SCENARIOS, Case
from benchmarks.trials import Trials


def parse() -> argparse.Namespace:
    listing = "\n".join(f"  {name:15}{scenario.title}" for name, scenario in SCENARIOS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"scenarios:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    add("--rounds", type=int, default=3, metavar="N", help="default: 3")
    add("--size", type=int, default=10_000, metavar="N", help="runs in a burst (10000); other sizes keep in proportion")
    add("--same-size", action="store_true", help="give the slow peers the whole burst, not a part")
    add("--only", nargs="+", choices=CONTENDERS, metavar="CONTENDER", help=f"among {', '.join(CONTENDERS)}")
    add("--case", nargs="+", metavar="TEXT", help="only the cases whose name has one of these in it")
    add("--postgres", default="postgres://postgres@127.0.0.1/postgres", metavar="URL", help="default: %(default)s")
    add("--mysql", default="mysql://root@127.0.0.1/test", metavar="URL", help="default: %(default)s")
    add("--redis", default="redis://127.0.0.1:6379/0", metavar="URL", help="default: %(default)s")
    add("--profile", type=Path, metavar="FOLDER", help="sample our own process with py-spy, and keep the stacks here")
    add("--wrap", default="", metavar="COMMAND", help="run our own process under this; {case} becomes a label")
    add("--json", type=Path, metavar="FILE", help="save the figures here, after each measurement")
    add("--load", type=Path, metavar="FILE", help="measure nothing, and report the figures that --json saved")
    add("--chart", type=Path, metavar="FILE", help="draw the drain of 50 functions as SVG")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"Unknown scenario {min(unknown)!r}. Choose from: {', '.join(SCENARIOS)}.")
    if options.rounds < 1 or options.size < 100:
        parser.error("Give at least 1 for --rounds and at least 100 for --size.")
    for name in "postgres", "mysql", "redis":
        if not is_local(getattr(options, name)):
            parser.error(f"--{name} must be a URL on this machine, with no query, such as {parser.get_default(name)}.")
    return options


def chosen_cases(options: argparse.Namespace) -> list[Case]:
    """A case that several scenarios share is measured once a round."""
    cases = dict.fromkeys(row.case for name in options.scenarios or SCENARIOS for row in SCENARIOS[name].rows)
    return [
        case.sized(options.size, shares=not options.same_size)
        for case in cases
        if case.contender in (options.only or CONTENDERS)
        and any(text.lower() in case.name.lower() for text in options.case or [""])
    ]


def measure(options: argparse.Namespace) -> report.Results:
    if not (cases := chosen_cases(options)):
        sys.exit("No case is left to measure. Loosen --only or --case.")
    servers = {"postgres": options.postgres, "mysql": options.mysql, "redis": options.redis}
    flags = ["--rounds", str(options.rounds), "--size", str(options.size), *["--same-size"] * options.same_size]
    results = {
        "date": datetime.now(UTC).date().isoformat(),
        "command": " ".join(["python -m benchmarks", *options.scenarios, *flags]),  # The URLs may hold passwords.
        "hardware": report.hardware(),
        "versions": report.versions(cases, servers),
        "scenarios": options.scenarios or list(SCENARIOS),
        "cases": {case.name: {"size": case.size, "figures": {}, "failures": []} for case in cases},
    }
    turns = [[case] for case in cases if case.work not in IDLE_WORK]
    if idle := [case for case in cases if case.work in IDLE_WORK]:
        turns.append(idle)
    compile_checkout()
    with Trials(servers, options.wrap, options.profile) as trials:
        for case in cases:
            trials.prepare(case)
        for number in range(1, options.rounds + 1):
            for turn in turns if number % 2 else reversed(turns):  # So that nobody always follows the same one.
                if number == 1 or turn[0].work not in COUNTED_WORK:
                    take_turn(trials, turn, results, f"Round {number}")
                if options.json:
                    options.json.write_text(json.dumps(results, indent=2) + "\n")
        for stacks in sorted(filter(Path.exists, trials.profiles)):
            print(f"\n{profiles.summary(stacks)}\n", file=sys.stderr)
    return results


def take_turn(trials: Trials, turn: list[Case], results: report.Results, label: str) -> None:
    began = time.monotonic()
    try:
        measured = trials.idle(turn) if turn[0].work in IDLE_WORK else [trials.measure(turn[0])]
    except Spoiled as error:
        for case in turn:
            results["cases"][case.name]["failures"].append(str(error))
        print(f"{label}, {turn[0].name}: FAILED. {error}", file=sys.stderr)
        return
    for case, figures in zip(turn, measured, strict=True):
        for unit, value in figures.items():
            results["cases"][case.name]["figures"].setdefault(unit, []).append(value)
        shown = ", ".join(f"{report.number(value)} {unit}" for unit, value in figures.items())
        print(f"{label}, {case.name}: {shown} (took {time.monotonic() - began:.1f} s)", file=sys.stderr)


def main() -> int:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the databases are dropped then too.
    try:
        results = json.loads(options.load.read_text()) if options.load else measure(options)
    except Spoiled as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        return 130
    print(report.markdown(results))
    if options.chart:
        if (drawn := chart(results)) is None:
            sys.exit("There is nothing to draw. Measure the scenario targets.")
        options.chart.parent.mkdir(parents=True, exist_ok=True)
        options.chart.write_text(drawn)
    return int(any(case["failures"] for case in results["cases"].values()))


if __name__ == "__main__":
    sys.exit(main())
