"""Pause, resume, snooze, run now, cancel and delete: what each asks first, and the same steps for one or many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.contrib import messages
from django.contrib.admin.helpers import AdminForm
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext, ngettext, ngettext_lazy
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.form_fields import refusals
from django_chronis.admin.console.submissions import Once
from django_chronis.admin.console.visit import Visit
from django_chronis.admin.console.wording import Wording
from django_chronis.errors import InvalidScheduleError, SchedulerError
from django_chronis.models import Schedule
from django_chronis.storable import TITLE_LENGTH
from django_chronis.timing import parse_duration, parse_time, parse_zone

_PRESETS = [
    ("15m", _("15 minutes")),
    ("1h", _("1 hour")),
    ("4h", _("4 hours")),
    ("1d", _("1 day")),
    ("1w", _("1 week")),
]
_NAMED = 5  # Refusals, and warnings, that get a message of their own.


class EndForm(forms.Form):
    duration = forms.ChoiceField(label=_("For"), required=False)
    until = forms.CharField(label=_("Or until"), required=False, max_length=200)

    def __init__(self, data: Any, visit: Visit, zone: ZoneInfo, schedule: Schedule | None) -> None:
        super().__init__(data)
        self._visit, self._now, self._zone, self._schedule = visit, visit.now, zone, schedule
        self.fields["until"].widget.attrs["placeholder"] = f"{self._now.astimezone(zone):%Y-%m-%d %H:%M}"
        self.fields["until"].help_text = (
            gettext("A date and time in %s. It takes the place of the choice above.") % zone
        )

    def clean_until(self) -> Any:
        if not self.cleaned_data["until"]:
            return None
        with refusals():
            moment = parse_time(self.cleaned_data["until"], self._zone)
        if moment <= self._now:
            now = cells.clock_time(self._now.astimezone(self._zone))
            raise forms.ValidationError(gettext("That is in the past: it is now %s. Choose a later time.") % now)
        return moment

    def options(self) -> dict[str, Any]:
        until, duration = self.cleaned_data["until"], self.cleaned_data["duration"]
        return {"until": until} if until else {"duration": duration or None}


class PauseForm(EndForm):
    duration = forms.ChoiceField(label=_("For"), required=False, choices=[("", _("Until it is resumed")), *_PRESETS])
    note = forms.CharField(
        label=_("Note"),
        required=False,
        max_length=TITLE_LENGTH,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text=_("Shown to whoever asks why it did not run."),
    )

    def options(self) -> dict[str, Any]:
        return {**super().options(), "remark": self.cleaned_data["note"]}


class SnoozeForm(EndForm):
    duration = forms.ChoiceField(label=_("For"), required=False, choices=_PRESETS, initial="1h")

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError(gettext("Choose how long to snooze for, or give a time."))
        if self._schedule and not self.errors:
            self._ask_if_earlier(self._schedule)

    def _ask_if_earlier(self, schedule: Schedule) -> None:
        moment = self.cleaned_data["until"] or self._now + parse_duration(self.cleaned_data["duration"])
        if (own := operations.brought_forward_from(self._visit.caller, schedule, moment, self._now)) is None:
            return
        self.fields["earlier"] = forms.BooleanField(label=gettext("Yes, fire earlier"), required=False)
        if self["earlier"].data:
            return
        if schedule.is_one_shot:
            told = gettext("It is not due until %(own)s, so this would bring its fire forward to %(new)s.")
        else:
            told = gettext("It is not due until %(own)s, so this would add an earlier fire, at %(new)s.")
        times = {name: cells.clock_time(at.astimezone(self._zone)) for name, at in (("own", own), ("new", moment))}
        raise forms.ValidationError([told % times, gettext("Choose a later time, or tick the box below.")])


@dataclass(frozen=True)
class Action:
    name: str
    label: Any
    effect: Any
    done: Any  # Formatted with the count.
    left: Any  # Likewise, for those that it did not change.
    perform: Callable[..., object]  # Returns something false if it changed nothing.
    form: type[EndForm] | None = None
    verb: str = "operate"
    adds: bool = False  # Whether doing it twice would differ from doing it once.


PAUSE = Action(
    "pause",
    _("Pause"),
    _("Nothing fires while a schedule is paused. A run that is under way goes on."),
    ngettext_lazy("Paused %d schedule.", "Paused %d schedules."),
    ngettext_lazy("%d was paused already.", "%d were paused already."),
    lambda caller, job_id, **options: operations.pause(caller, job_id, **options).changed,
    PauseForm,
)

PAUSE_SELECTION = replace(
    PAUSE,
    effect=_("Nothing fires while a schedule is paused. One that is paused already keeps its own end and note."),
    left=ngettext_lazy(
        "%d was paused already, and keeps its own end and note.",
        "%d were paused already, and keep their own ends and notes.",
    ),
    perform=partial(PAUSE.perform, only_unpaused=True),
)

RESUME = Action(
    "resume",
    _("Resume"),
    _("Slots that passed during the pause are recorded as skipped. They do not fire."),
    ngettext_lazy("Resumed %d schedule.", "Resumed %d schedules."),
    ngettext_lazy("%d was not paused.", "%d were not paused."),
    lambda caller, job_id: operations.resume(caller, job_id).changed,
)

SNOOZE = Action(
    "snooze",
    _("Snooze"),
    _("The next fire moves to the time that you choose. Slots before it are recorded as skipped."),
    ngettext_lazy("Snoozed %d schedule.", "Snoozed %d schedules."),
    ngettext_lazy("%d was left alone: it is not due before then.", "%d were left alone: they are not due before then."),
    lambda caller, job_id, **options: operations.snooze(caller, job_id, **options).changed,
    SnoozeForm,
    adds=True,
)

UNSNOOZE = Action(
    "unsnooze",
    _("Undo snooze"),
    _("Slots that have passed are recorded as skipped, and the rest come back. A one-shot gets its own time back."),
    ngettext_lazy("Undid the snooze of %d schedule.", "Undid the snoozes of %d schedules."),
    ngettext_lazy("%d was not snoozed.", "%d were not snoozed."),
    lambda caller, job_id: operations.unsnooze(caller, job_id).changed,
)

SKIP = Action(
    "skip",
    _("Skip"),
    _("Nothing fires in the time that you choose. Its slots are recorded as skipped when their time comes."),
    None,
    None,
    operations.skip,
)

RUN_NOW = Action(
    "run",
    _("Run now"),
    _("An extra run starts as soon as a worker takes it. For a one-shot, it replaces the scheduled run."),
    ngettext_lazy(
        "Asked for %d run. It starts when a worker takes it.", "Asked for %d runs. Workers take them in turn."
    ),
    None,
    operations.run_now,
    adds=True,
)

CANCEL = Action(
    "cancel",
    _("Cancel"),
    _("It will not fire again, and runs that have not started are cancelled. The history stays."),
    ngettext_lazy("Cancelled %d schedule.", "Cancelled %d schedules."),
    ngettext_lazy("%d had ended already.", "%d had ended already."),
    lambda caller, job_id: operations.cancel(caller, job_id).changed,
)

DELETE = Action(
    "delete",
    _("Delete"),
    _("All runs and changes are deleted too, for good. A job that the code declares comes back: pause it instead."),
    ngettext_lazy("Deleted %d schedule.", "Deleted %d schedules."),
    ngettext_lazy("%d was gone already.", "%d were gone already."),
    operations.delete,
    verb="delete",
)


def perform(visit: Visit, action: Action, schedules: Sequence[Schedule], **options: Any) -> list[Schedule]:
    """Each schedule has a transaction of its own, so one refusal stops no other. Returns those that changed."""
    changed, refused, once = [], [], Once(visit)
    warnings: list[str] = []

    def act(schedule: Schedule) -> bool:
        def warn(message: str) -> None:
            warnings.append(_about(schedule, message))

        return bool(action.perform(replace(visit.caller, warn=warn), schedule.job_id, **options))

    for schedule in schedules:
        try:
            if once.do(partial(act, schedule), row=schedule.pk) if action.adds else act(schedule):
                changed.append(schedule)
        except SchedulerError as error:
            refused.append(_about(schedule, error))
    if changed:
        messages.success(visit.request, action.done % len(changed))
    if left := len(schedules) - len(changed) - len(refused):
        messages.warning(visit.request, action.left % left)
    for message in warnings[:_NAMED]:
        visit.warn(message)
    if rest := len(warnings[_NAMED:]):
        messages.warning(
            visit.request, ngettext("There is %d more warning.", "There are %d more warnings.", rest) % rest
        )
    report_refusals(visit, refused)
    return changed


def _about(schedule: Schedule, message: object) -> str:
    name, text = cells.brief(schedule.name, 60), Wording.of(schedule)(message)
    return f"{name}: It{text.removeprefix(name)}" if text.startswith(f"{name} ") else f"{name}: {text}"


def report_refusals(visit: Visit, refused: list[str]) -> None:
    for message in refused[:_NAMED]:
        visit.refuse(message)
    if rest := len(refused[_NAMED:]):
        messages.error(visit.request, ngettext("%d more was refused.", "%d more were refused.", rest) % rest)


def form_for(visit: Visit, action: Action, data: Any, schedule: Schedule | None = None) -> EndForm | None:
    """A time is read in the schedule's zone. For many at once, it is read in the operator's."""
    try:
        zone = parse_zone(schedule.timezone if schedule else timezone.get_current_timezone_name())
    except InvalidScheduleError:
        zone = ZoneInfo("UTC")
    return action.form(data, visit, zone, schedule) if action.form else None


def ask(
    visit: Visit,
    action: Action,
    schedules: Sequence[Schedule],
    form: forms.Form | None,
    trail: list[tuple[object, str]],
    hidden: dict[str, str] | None = None,
) -> HttpResponse:
    """The page that says what will happen, and asks for an end or a note."""
    count = len(schedules)
    what = cells.brief(schedules[0].name, 80) if count == 1 else ngettext("%d schedule", "%d schedules", count) % count
    return visit.render(
        "confirm",
        f"{action.label}: {what}",
        trail,
        action=action,
        schedules=schedules[:20],
        others=max(count - 20, 0),
        form=form,
        fieldsets=form and AdminForm(form, [(None, {"fields": list(form.fields)})], {}),  # type: ignore[arg-type]
        hidden=(hidden or {}).items(),
        back=trail[-1][1],
    )
