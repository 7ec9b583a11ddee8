"""Short ways to read a schedule's history, for literal expectations."""

from datetime import datetime

from django_chronis import scheduler


def at(text):
    """ "10:05" on the day the simulated clock starts, or "01-05 10:05"; 2027 and UTC."""
    return datetime.fromisoformat(f"2027-{text if ' ' in text else f'01-04 {text}'}Z")


def runs(job):
    """Oldest first."""
    return scheduler.get_runs(getattr(job, "job_id", job), limit=None)[::-1]


def history(job):
    """Such as ["10:05 succeeded", "10:10 missed x3"]."""

    def line(run):
        time = run.scheduled_for.strftime("%m-%d %H:%M:%S").removeprefix("01-04 ").removesuffix(":00")
        return f"{time} {run.status}" + (f" x{run.slots}" if run.slots > 1 else "")

    return [line(run) for run in runs(job)]


def statuses(job):
    return [run.status for run in runs(job)]


def fresh(job):
    return scheduler.get_job(job.job_id)
