"""The commands and their flags. Nothing here touches Django, so that `--help` needs no store."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from typing import Any, NoReturn

from django_chronis.cli.output import Failure
from django_chronis.errors import shown

_DB_HELP = "a SQLite file, or a postgres:// or mysql:// URL (default: $CHRONIS_DB, else ~/.agent-scheduler/)"
_NDJSON = ("ndjson",)


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Abbreviations would become ambiguous, and break scripts, with each new flag.
        options.update(allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter)
        super().__init__(**options)

    def error(self, message: str) -> NoReturn:
        raise Failure(f"{message}. See: {self.prog} --help")


class _Commands:
    def __init__(self, parser: ArgumentParser, prog: str, site: bool) -> None:
        self._prog, self._site = prog, site
        self._parsers = parser.add_subparsers(metavar="COMMAND", required=True, parser_class=Parser, prog=prog)

    def add(
        self, handler: str, summary: str, *examples: str, outputs: tuple[str, ...] = ("json", "table")
    ) -> ArgumentParser:
        """The command is named by the first word of its examples."""
        lines = "".join(f"\n  {self._prog} {example}" for example in examples)
        description = f"{summary[0].upper()}{summary[1:]}."
        parser = self._parsers.add_parser(
            examples[0].split()[0], help=summary, description=description, epilog=f"example:{lines}"
        )
        parser.set_defaults(handler=handler, output=None)
        if outputs:
            parser.add_argument("--output", choices=outputs, help=f"default: {outputs[0]}")
        # The program's own flags may follow the command too.
        if self._site:
            parser.add_argument("--settings", default=SUPPRESS, help=SUPPRESS)
            parser.add_argument("--pythonpath", default=SUPPRESS, help=SUPPRESS)
        else:
            parser.add_argument("--db", default=SUPPRESS, metavar="PATH_OR_URL", help=_DB_HELP)
        return parser

    def with_id(self, handler: str, summary: str, *examples: str) -> ArgumentParser:
        parser = self.add(handler, summary, *examples)
        parser.add_argument("id", metavar="ID")
        return parser


def add_commands(parser: ArgumentParser, prog: str, *, site: bool) -> None:
    parser.epilog = f'example:\n  {prog} create --title "check the draft" --in 10m\n  {prog} daemon'
    if not site:
        parser.add_argument("--db", default=SUPPRESS, metavar="PATH_OR_URL", help=_DB_HELP)
    commands = _Commands(parser, prog, site)
    _changing(commands)
    _backfilling(commands)
    _workflows(commands)
    _many_runs(commands)
    _reading(commands)
    _consuming(commands)
    _whole_store(commands)
    _integrations(commands, site)


def _changing(commands: _Commands) -> None:
    create = commands.add(
        "rule_commands.create",
        "store a rule",
        """create --title "check the draft" --in 10m --payload '{"text": "Check the draft."}'""",
        'create --title stand-up --cron "30 8 * * mon-fri" --timezone Europe/Berlin',
        'create --title payday --rrule "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR;BYHOUR=9" --exclude holidays:US',
        "create --title check-in --random-daytime --window 09:00-22:30 --count-range 2-3",
    )
    create.add_argument("--title", required=True, help="what the rule is for")
    create.add_argument("--id", help="an id of your own; a second create with it returns the first rule as it is")
    _definition(create)
    update = commands.with_id(
        "rule_commands.update", "change a rule, keeping its id and log", "update r_abc123 --in 1h"
    )
    update.add_argument("--title", help="what the rule is for")
    _definition(update)
    snooze = commands.with_id("rule_commands.snooze", "move the next fire", "snooze r_abc123 --for 10m")
    _wait(snooze, required=True)
    commands.with_id("rule_commands.unsnooze", "undo a snooze; the slots still to come fire", "unsnooze r_abc123")
    pause = commands.with_id(
        "rule_commands.pause", "hold a rule, for a time or until resume", "pause r_abc123 --for 2d"
    )
    _wait(pause, required=False)
    commands.with_id("rule_commands.resume", "end a pause; the slots that passed do not fire", "resume r_abc123")
    skip = commands.with_id(
        "rule_commands.skip",
        "leave out the next fire, or those of a day or a span",
        "skip r_abc123",
        "skip r_abc123 --at 2027-03-15 --until 2027-03-19",
        "skip r_abc123 --undo",
    )
    skip.add_argument("--at", metavar="T", help="a slot's time or a whole day, in the rule's zone (default: next slot)")
    ending = skip.add_mutually_exclusive_group()
    ending.add_argument("--until", metavar="T", help="skip from --at, or from now, through this time or day")
    ending.add_argument("--undo", action="store_true", help="take back the skip that covers --at, or every skip")
    commands.with_id("rule_commands.cancel", "end a rule; its log stays", "cancel r_abc123")
    commands.with_id("rule_commands.stop", "cancel the runs that wait, and stop those under way", "stop hook-91")
    queue_help = 'a queue, or "*" for every job and rule'
    hold = commands.add(
        "rule_commands.pause_queue", "hold a queue's jobs, later ones too", "pause-queue vendor --for 2h"
    )
    hold.add_argument("queue", metavar="QUEUE", help=queue_help)
    hold.add_argument("--note", help="shown to whoever asks why a job did not run")
    _wait(hold, required=False)
    release = commands.add("rule_commands.resume_queue", "end a queue's pause", 'resume-queue "*"')
    release.add_argument("queue", metavar="QUEUE", help=queue_help)
    erase = commands.add(
        "rule_commands.delete_owner", "erase an owner's schedules and their history", "delete-owner user:7"
    )
    erase.add_argument("owner", metavar="OWNER")


def _backfilling(commands: _Commands) -> None:
    fill = commands.with_id(
        "backfill_commands.backfill",
        "add a run for each slot of a past span",
        "backfill nightly --from 2027-03-01 --to 2027-03-07 --dry-run",
    )
    fill.add_argument("--from", dest="start", required=True, metavar="T", help="a time or a day, in the rule's zone")
    fill.add_argument("--to", dest="end", required=True, metavar="T", help="the last time or day, which is included")
    fill.add_argument("--again", action="store_true", help="also run the slots that succeeded")
    fill.add_argument("--dry-run", action="store_true", help="print the slots, and store nothing")
    commands.with_id(
        "backfill_commands.cancel", "cancel a backfill's runs that have not started", "cancel-backfill nightly"
    )


def _workflows(commands: _Commands) -> None:
    send = commands.with_id(
        "workflow_commands.send", "give a workflow a message", """send order-7 approval --payload '{"by": "ana"}'"""
    )
    send.add_argument("name", metavar="NAME")
    send.add_argument("--payload", default="null", metavar="JSON", help="any JSON value (default: null)")
    send.add_argument("--key", help="a second message with the same key is left out")
    commands.with_id("workflow_commands.end_sleep", "end a workflow's sleep now", "end-sleep order-7")
    commands.with_id(
        "workflow_commands.retry", "run a failed run again; a workflow goes on from its failure", "retry order-7"
    )


def _many_runs(commands: _Commands) -> None:
    functions = commands.add("task_commands.functions", "show how each function has fared", "functions --over day")
    functions.add_argument("--over", choices=("hour", "day"), default="hour", help="the last one (default: hour)")
    failures = commands.add("task_commands.failures", "group failed runs by function and error", "failures")
    failures.add_argument("--limit", type=_count, default=100, metavar="N", help="at most this many (default: 100)")
    for parser in (
        commands.add(
            "task_commands.retry_all", "run again the failures that match", "retry-all --error ConnectionError --yes"
        ),
        commands.add("task_commands.cancel_all", "cancel what matches and waits", "cancel-all --queue mail --yes"),
    ):
        for label in "function", "queue", "owner":
            parser.add_argument(f"--{label}", type=_filled, help=f"only runs with this {label}")
        parser.add_argument(
            "--error", type=_filled, metavar="CLASS", help="only runs whose latest error is of this class"
        )
        parser.add_argument("--yes", action="store_true", help="do it; without this, the runs are only counted")


def _reading(commands: _Commands) -> None:
    listing = commands.add("read_commands.list_rules", "list rules, soonest first", "list --all --output table")
    listing.add_argument("--all", action="store_true", help="include ended and paused ones")
    listing.add_argument("--id", dest="ids", action="append", metavar="ID", help="only this rule; may be repeated")
    _filters(listing)
    commands.with_id("read_commands.show", "print one rule", "show r_abc123")
    log = commands.add("read_commands.log", "list runs, newest first", "log r_abc123 --limit 10")
    log.add_argument("id", nargs="?", metavar="ID", help="default: every rule and job")
    log.add_argument("--status", action="append", help="only runs with this status, such as failed; may be repeated")
    _filters(log, limit=50)
    preview = commands.add(
        "read_commands.preview", "print the times that a timing would fire at", 'next --cron "0 9 L * *" --limit 3'
    )
    _timing(preview)
    preview.add_argument("--limit", type=_count, default=5, metavar="N", help="how many (default: 5)")
    why = commands.with_id(
        "read_commands.why", "say why a rule did or did not fire", "why r_abc123 --at 2027-03-01T09:00"
    )
    why.add_argument("--at", metavar="T", help="the slot in question (default: the present)")
    commands.add("read_commands.status", "report health; exit 1 when unhealthy", "status --output table")


def _consuming(commands: _Commands) -> None:
    once = commands.add(
        "event_commands.run_due", "print the due events and exit", "run-due --output ndjson", outputs=_NDJSON
    )
    once.add_argument("--now", metavar="T", help="take this time for the present")
    _filters(once)
    daemon = commands.add(
        "event_commands.daemon",
        "print events as they come due",
        "daemon --poll-interval 5 --namespace bot",
        outputs=_NDJSON,
    )
    daemon.add_argument(
        "--poll-interval", type=float, default=30, metavar="S", help="seconds between looks for new rules (default: 30)"
    )
    _filters(daemon)
    fire = commands.with_id(
        "event_commands.fire_now", "fire a rule now and print its event", "fire-now r_abc123 --keep"
    )
    fire.add_argument("--keep", action="store_true", help="leave a one-shot armed for its own time")


def _whole_store(commands: _Commands) -> None:
    commands.add("store_commands.export", "print every schedule as NDJSON", "export > backup.ndjson", outputs=_NDJSON)
    commands.add("store_commands.import_", "store the export on stdin, all or nothing", "import < backup.ndjson")
    prune = commands.add("store_commands.prune", "delete old runs and ended schedules", "prune --older-than 90d")
    prune.add_argument("--older-than", metavar="D", help="default: 30d, or the site's KEEP_DAYS")
    commands.add("store_commands.migrate", "create or upgrade the tables", "migrate")
    claim = commands.add(
        "store_commands.claim_database", "take over a copy of another environment's database, paused", "claim-database"
    )
    claim.add_argument("--keep-running", action="store_true", help="pause nothing: the copy replaces the original")


def _integrations(commands: _Commands, site: bool) -> None:
    mcp = commands.add(
        "integrations.mcp", "serve the agent tools over stdio", "mcp --owner ada --timezone Europe/London", outputs=()
    )
    mcp.add_argument("--owner", default="local", help="whose schedules the tools reach (default: local)")
    mcp.add_argument("--timezone", metavar="ZONE", help="the zone of times with no offset")
    mcp.add_argument("--namespace", help="the label of the rules that the tools make and collect")
    mcp.add_argument("--target", help="the same, for the target")
    mcp.add_argument("--function", action="append", metavar="NAME", help="offer a registered function; may be repeated")
    other = commands.add(
        "integrations.import_from",
        "carry over another scheduler's tasks" + ("" if site else " (only as manage.py chronis)"),
        "import-from celery-beat --dry-run --output table",
        "import-from crontab /etc/cron.d/shop --print",
    )
    other.add_argument("source", choices=("celery-beat", "django-q", "crontab"))
    other.add_argument("file", nargs="?", metavar="FILE", help="the crontab, or - for stdin")
    other.add_argument("--project", metavar="DIR", help="take the crontab's lines that run in this directory")
    other.add_argument("--again", action="store_true", help="also import what seems to have been imported before")
    other.add_argument("--print", action="store_true", help="print declarations for a jobs.py, and store nothing")
    other.add_argument("--dry-run", action="store_true", help="report what would happen, and store nothing")


def _definition(parser: ArgumentParser) -> None:
    _timing(parser)
    payload = parser.add_mutually_exclusive_group()
    payload.add_argument("--payload", metavar="JSON", help="a JSON object, which each event carries")
    payload.add_argument("--payload-file", metavar="PATH", help="read the payload from a file")
    payload.add_argument("--payload-stdin", action="store_true", help="read the payload from stdin")
    parser.add_argument("--namespace", help='a routing label; "" for none')
    parser.add_argument("--target", help='a routing label; "" for none')
    parser.add_argument("--owner", help="whose rule it is; cannot be changed later")
    parser.add_argument("--grace", metavar="D", help="how late it may fire before it is missed (default: 60s)")


def _timing(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("timing", "T is a time such as 2027-03-01T09:00; D is a duration such as 1h30m.")
    group.add_argument("--at", metavar="T", help="once at this time; with --every, the first slot")
    group.add_argument("--in", dest="delay", metavar="D", help="once after this long; with --every, the first slot")
    group.add_argument("--every", metavar="D", help="at this interval")
    group.add_argument("--cron", metavar="E", help="by a crontab expression of five fields")
    group.add_argument(
        "--rrule",
        action="append",
        metavar="RULE",
        help="by an RFC 5545 rule; part its lines with \\n, or repeat the flag",
    )
    group.add_argument("--random-daytime", action="store_true", help="at random times in each day's --window")
    group.add_argument("--window", metavar="HH:MM-HH:MM", help="the part of the day")
    count = group.add_mutually_exclusive_group()
    count.add_argument("--count", metavar="N", help="fires a day")
    count.add_argument("--count-range", dest="count", metavar="MIN-MAX", help="fires a day, drawn each day")
    group.add_argument(
        "--exclude",
        action="append",
        metavar="WHAT",
        help="leave out 2027-03-24, 2027-08-02..2027-08-13, sat, weekends, 22:00-07:00 or holidays:US; may be "
        'repeated; replaces what was excluded before, and "" clears it',
    )
    group.add_argument(
        "--if-excluded",
        type=str.lower,
        choices=("skip", "before", "after"),
        help="drop an excluded slot, or move it to the nearest day that is left (default: skip)",
    )
    group.add_argument("--timezone", metavar="ZONE", help="an IANA zone (default: UTC, or the site's TIME_ZONE)")
    group.add_argument("--end-at", metavar="T", help="no slot after this time")
    group.add_argument("--max-runs", type=_count, metavar="N", help="end after this many fires")


def _wait(parser: ArgumentParser, *, required: bool) -> None:
    group = parser.add_mutually_exclusive_group(required=required)
    group.add_argument("--for", dest="duration", metavar="D", help="a duration from now, such as 10m")
    group.add_argument("--until", metavar="T", help="a time, in the rule's zone if it has no offset")


def _filters(parser: ArgumentParser, limit: int | None = None) -> None:
    for label in "namespace", "target", "owner":
        parser.add_argument(f"--{label}", help=f"only rules with this {label}")
    default = f" (default: {limit})" if limit else ""
    parser.add_argument("--limit", type=_count, default=limit, metavar="N", help=f"at most this many{default}")


def _filled(text: str) -> str:
    if not text.strip():  # Such as a shell's variable that is not set.
        raise ArgumentTypeError("it is empty. Leave the flag out to match everything")
    return text.strip()


def _count(text: str) -> int:
    if len(text) > 20 or not text.strip().isdecimal() or not 0 < int(text) < 2**31:
        raise ArgumentTypeError(f"{shown(text)} is not a whole number from 1 to {2**31 - 1}")
    return int(text)
