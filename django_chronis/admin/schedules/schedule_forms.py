"""The add and edit forms of jobs and rules."""

import inspect
from contextlib import suppress
from typing import Any, TypeVar

from django import forms
from django.contrib.admin.helpers import AdminForm
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.form_fields import Duration, Json, Line, option_field
from django_chronis.admin.console.submissions import Once
from django_chronis.admin.console.visit import Visit
from django_chronis.admin.timing.exclusion_form import EXCLUDE_BOXES
from django_chronis.admin.timing.timing_form import TimingForm
from django_chronis.admin.timing.timing_kinds import KINDS
from django_chronis.admin.timing.timing_preview import box_at_fault, ending_question
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule
from django_chronis.options import FAILURE_OPTIONS, OPTIONS, STARTING_OPTIONS, TASK_PRIORITIES
from django_chronis.registry.annotations import signature_of
from django_chronis.timing import describe_duration

# A form carries each value twice, URL-encoded, and Django refuses a request past 2.5 MB.
_EDITABLE_CHARACTERS = 30_000
_MOST_ROWS = 20
F = TypeVar("F", bound="type[ScheduleForm]")
_WHEN = ("trigger_type", *(name for kind in KINDS.values() for name in kind.boxes), "timezone", "start_at", "restart")
_EXCLUSIONS = (*EXCLUDE_BOXES, "if_excluded")
_BOUNDS = ("end_at", "max_runs", "jitter")
_LABELS = ("job_id", "owner", "metadata")


class ScheduleForm(TimingForm):
    sections: list[tuple[Any, str, tuple[str, ...]]]
    question: str | None = None  # What must be answered before it is saved.

    name = Line(_("Name"))
    job_id = Line(_("Id"), _("Leave it empty to have one made. It cannot be changed later."))
    owner = Line(_("Owner"), _("The user or tenant that it belongs to. It cannot be changed later."), example="user:7")
    metadata = Json(_("Metadata"), _("A JSON object to find it by."), example='{"team": "billing"}')

    def __init__(self, visit: Visit, schedule: Schedule | None, data: Any = None) -> None:
        super().__init__(visit, schedule, data)
        if schedule is None:
            defaults = visit.caller.settings
            self.initial = {
                **self.initial,
                "priority": 5,
                "misfire_threshold_seconds": describe_duration(defaults.grace),
            }
        else:
            del self.fields["job_id"], self.fields["owner"]
        if schedule and schedule.task_backend:
            least, most = TASK_PRIORITIES
            hint = _("The task's own priority plus 5. Higher goes first.")
            self.fields["priority"] = forms.IntegerField(
                label=_("Priority"), help_text=hint, required=False, min_value=least, max_value=most
            )
        for name, field in self.fields.items():
            if not isinstance(field, Json):
                continue
            text, attrs = self.initial.get(name) or "", field.widget.attrs
            attrs["rows"] = min(max(attrs["rows"], text.count("\n") + 1), _MOST_ROWS)
            if len(text) > _EDITABLE_CHARACTERS:
                field.disabled, field.show_hidden_initial = True, False
                field.help_text = gettext("Too large to edit here. Use update_job().")

    def stored(self, schedule: Schedule) -> dict[str, Any]:
        shown = super().stored(schedule)
        for name, field in self.base_fields.items():
            if name in TimingForm.base_fields:
                continue
            if isinstance(field, Json):
                text = getattr(schedule, f"{name}_json")
                shown[name] = "" if text in ("[]", "{}") else cells.pretty_json(text)
            else:
                value = getattr(schedule, name)
                shown[name] = describe_duration(value) if isinstance(field, Duration) and value is not None else value
        return shown

    def fieldsets(self) -> AdminForm:
        wrong = [name for _title, _classes, names in self.sections for name in names if name in self.errors]
        if wrong:  # The browser scrolls to it.
            self.fields[wrong[0]].widget.attrs["autofocus"] = True
        present = [
            (title, {"classes": self._classes(classes, names), "fields": names})
            for title, classes, wanted in self.sections
            if (names := [name for name in wanted if name in self.fields])
        ]
        return AdminForm(self, present, {})  # type: ignore[arg-type]

    def _classes(self, classes: str, names: list[str]) -> list[str]:
        """Django opens a section that has an error. So is one that a question is about, and exclusions in use."""
        is_open = "chronis-exclusions" in classes and any(self[name].value() for name in EXCLUDE_BOXES)
        is_open = is_open or bool(self.question and {*names} & {*self.changed_data})
        return [name for name in classes.split() if not (is_open and name == "collapse")]

    def save(self) -> Schedule | None:
        """None if the operations refused it, or if it must be asked first. The form then has the message."""
        self.question = None if "_end" in self.data else ending_question(self)
        if self.question:
            return None
        caller, schedule = self.visit.caller, self.schedule
        self.visit.wording = self.wording  # For the warnings.
        fields = self.timing()
        for name in self.changed_data if schedule else self.fields:
            if name not in TimingForm.base_fields:
                value = self.cleaned_data[name]
                fields[name] = None if value == "" else value

        def store() -> str:
            if schedule:
                return str(operations.update(caller, schedule.job_id, fields, restart=self.restarts).job_id)
            return str(operations.create(caller, fields).job_id)

        try:
            return operations.find(caller, Once(self.visit).do(store))
        except SchedulerError as error:
            self.add_error(box_at_fault(self, error), self.wording(error))
            return None


def _with_options(form: F) -> F:
    """Each option that the form's sections name gets a field."""
    for name in (name for _title, _classes, names in form.sections for name in names):
        if name in OPTIONS and name not in form.base_fields:
            form.base_fields[name] = option_field(OPTIONS[name])
    return form


@_with_options
class RuleForm(ScheduleForm):
    sections = [
        (_("What"), "", ("name", "payload", "namespace", "target")),
        (_("When"), "chronis-when", _WHEN),
        (_("Exclusions"), "collapse chronis-exclusions", _EXCLUSIONS),
        (_("Bounds"), "collapse", _BOUNDS),
        (_("Lateness"), "collapse", ("misfire_threshold_seconds", "priority")),
        (_("Labels"), "collapse", _LABELS),
    ]

    name = Line(_("Title"), required=True)
    payload = Json(_("Payload"), _("A JSON object. It is delivered as it is."), example='{"text": "Stand-up"}', rows=5)
    namespace = Line(_("Namespace"), _("With the target, it decides which adapter or consumer gets the event."))
    target = Line(_("Target"))


@_with_options
class JobForm(ScheduleForm):
    sections = [
        (_("What"), "", ("name", "function", "args", "kwargs")),
        (_("When"), "chronis-when", _WHEN),
        (_("Exclusions"), "collapse chronis-exclusions", _EXCLUSIONS),
        (_("Bounds"), "collapse", _BOUNDS),
        (_("Failure"), "collapse", tuple(each.name for each in FAILURE_OPTIONS)),
        (_("Lateness and overlap"), "collapse", tuple(each.name for each in STARTING_OPTIONS)),
        (_("Labels"), "collapse", _LABELS),
    ]

    function = forms.ChoiceField(label=_("Function"), help_text=_("Those registered with @scheduler.function."))
    args = Json(_("Arguments"), _("A JSON list."), example='[7, "daily"]')
    kwargs = Json(_("Keyword arguments"), _("A JSON object."), example='{"order_id": 7}')

    def __init__(self, visit: Visit, schedule: Schedule | None, data: Any = None) -> None:
        super().__init__(visit, schedule, data)
        registry = visit.caller.registry
        self._offer("function", {name: _signature(name, each) for name, each in registry.functions.by_name.items()})
        for name in "on_success", "on_failure":
            self._offer(name, {each: each for each in registry.callbacks.by_name})
        if schedule and schedule.declaration:
            del self.fields["function"]
        for name in schedule.argument_types if schedule else ():  # Saved from here, they would become strings.
            field = self.fields[name]
            field.disabled, field.show_hidden_initial = True, False
            field.help_text = gettext("They hold values that JSON lacks, such as dates. Use update_job().")

    def _offer(self, name: str, labels: dict[str, str]) -> None:
        # What it has now stays on offer, so that the rest can be edited where only the workers know the name.
        if current := self.initial.get(name):
            labels.setdefault(current, current)
        field: Any = self.fields[name]
        field.choices = [("", "---------"), *sorted(labels.items())]


def _signature(name: str, function: Any) -> str:
    with suppress(TypeError, ValueError):
        if inspect.isfunction(function):
            return cells.brief(f"{name}{signature_of(function)}", 110)
    return name
