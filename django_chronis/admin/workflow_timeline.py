"""A workflow's steps on its run's page, and the form that sends it a message."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.helpers import AdminForm
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import Column, run_link, table
from django_chronis.admin.console.form_fields import Json, Line, show_refusal
from django_chronis.admin.console.submissions import Once
from django_chronis.admin.console.visit import Visit
from django_chronis.errors import SchedulerError
from django_chronis.infos import StepInfo
from django_chronis.models import Run, Schedule
from django_chronis.models.workflow import StepKind, StepStatus
from django_chronis.runs.waits import awaited_steps
from django_chronis.statuses import FAILURES, SUCCESSES

_STEPS = 100
_FAILED_CHILDREN = 20
_KINDS = {StepKind.SLEEP: _("Sleep"), StepKind.RECEIVE: _("Message"), StepKind.GATHER: _("Children")}


def timeline_panel(visit: Visit, run: Run, job: Schedule) -> dict[str, Any] | None:
    """None for a run that is no workflow."""
    last = None if visit.request.GET.get("steps") == "all" else _STEPS + 1
    if not (steps := operations.timeline(visit.caller, run, last=last)):
        return None
    waiting, buttons = [step for step in steps if step.waits_for], []
    if visit.may("operate", "job") and run.finished_at is None:
        buttons.append(cells.link(visit.url("run_send", run.pk), gettext("Send a message…")))
        if run.is_pending and any(step.kind in (StepKind.SLEEP, StepKind.CALL) for step in waiting):
            is_retry = all(step.kind != StepKind.SLEEP for step in waiting)
            label = gettext("Try the step now") if is_retry else gettext("End the sleep")
            buttons.append(cells.button(visit.url("run_end_sleep", run.pk), label))
    columns = [
        Column("name", _("Step"), _name),
        Column("status", _("Outcome"), _outcome),
        Column("when", _("Began"), lambda step: cells.when(step.started_at, visit.now, job.local(step.started_at))),
        Column("took", _("Took"), lambda step: cells.between(step.started_at, step.finished_at)),
        Column("detail", _("Value or error"), lambda step: _detail(visit, step)),
    ]
    return {
        "steps": table(columns, steps[-_STEPS:] if last else steps),
        "has_more": len(steps) == last,
        "buttons": buttons,
        "can_go_on": run.status in FAILURES,
    }


def _name(step: StepInfo) -> str:
    kind = _KINDS.get(StepKind(step.kind))
    return cells.stacked(kind, step.name != step.kind and step.name) if kind else cells.stacked(step.name)


def _outcome(step: StepInfo) -> str:
    is_left = step.status == StepStatus.WAITING and not step.waits_for
    badge = cells.badge("cancelled" if is_left else "pending" if step.waits_for else step.status)
    return cells.stacked(badge, step.tries > 1 and ngettext("%d try", "%d tries", step.tries) % step.tries)


def _detail(visit: Visit, step: StepInfo) -> str:
    if step.children:
        return _children(visit, step)
    if step.error or step.waits_for:
        return cells.stacked(cells.brief(step.error or step.waits_for, 500), step.error and step.waits_for)
    if step.value is None:
        return ""
    text = cells.pretty_json(json.dumps(step.value, default=str))
    if len(line := " ".join(text.split())) <= 80:
        return cells.code(line) or ""
    return format_html(
        '<details data-key="{}"><summary><code>{}</code></summary><pre tabindex="0">{}</pre></details>',
        step.step_id,
        cells.brief(line, 80),
        cells.brief(text, 5000),
    )


def _children(visit: Visit, step: StepInfo) -> str:
    told = gettext("%(ended)d of %(all)d have ended.") % {"ended": step.children_ended, "all": step.children}
    bar = format_html(
        '<progress value="{}" max="{}"></progress> {}', str(step.children_ended), str(step.children), told
    )
    if not (count := step.children_failed):
        return bar
    failed = visit.store.runs.children_of(step.step_id).exclude(finished_at=None).exclude(status__in=SUCCESSES)
    lines = [
        run_link(visit, child, f"#{child.position}: {cells.brief(child.error or child.reason)}")
        for child in failed.only("position", "error", "reason")[:_FAILED_CHILDREN]
    ]
    if more := max(count - len(lines), 0):
        rest = gettext("and %d more") if len(lines) == _FAILED_CHILDREN else gettext("Run again or deleted since: %d")
        lines.append(rest % more)
    return format_html(
        '{}<details data-key="{}"><summary>{}</summary><ul class="chronis-named">{}</ul></details>',
        bar,
        step.step_id,
        ngettext("%d did not succeed", "%d did not succeed", count) % count,
        format_html_join("", "<li>{}</li>", [(line,) for line in lines]),
    )


class MessageForm(forms.Form):
    name = Line(_("Message"), _("The name that the workflow receives."), required=True)
    payload = Json(_("Payload"), _("Any JSON value. Put text in double quotes."), example='{"by": "ana"}', rows=5)


def send_view(visit: Visit, run: Run, trail: list[tuple[object, str]]) -> HttpResponse:
    request, back = visit.request, visit.url("run_change", run.pk)
    awaited = [name for step in awaited_steps(visit.store, run) for name in json.loads(step.names_json or "[]")]
    form = MessageForm(request.POST if request.method == "POST" else None, initial={"name": next(iter(awaited), "")})
    if form.is_valid():
        try:
            Once(visit).do(lambda: operations.send(visit.caller, run.pk, **form.cleaned_data).changed)
        except SchedulerError as error:
            show_refusal(form, error)
        else:
            messages.success(request, gettext("Sent the message “%s”.") % form.cleaned_data["name"])
            return HttpResponseRedirect(back)
    return visit.render(
        "confirm",
        gettext("Send a message"),
        [*trail, (run.pk, back)],
        action={"label": _("Send"), "effect": _("The message is kept until the workflow receives it.")},
        form=form,
        fieldsets=AdminForm(form, [(None, {"fields": list(form.fields)})], {}),  # type: ignore[arg-type]
        back=back,
    )
