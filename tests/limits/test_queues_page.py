import pytest
from django.contrib.auth.models import Permission, User

from django_chronis import scheduler
from tests.history import fresh, runs
from tests.worker.stepping import stepping

PAGE = "/admin/django_chronis/queue/"


def test_the_page_shows_what_waits_what_for_and_who_holds_it(with_queues, admin_client):
    clock = with_queues(vendor={"CONCURRENCY": 1, "RATE": "100/min"})
    scheduler.once().config(queue="vendor", job_id="holder").run("note")
    scheduler.once().config(queue="vendor").run("note")
    _, waiting = (scheduler.once().config(queue="<b>", lock="<i>").run("note") for _ in range(2))
    with stepping(clock, threads=5) as worker:
        worker.fill()
        page = admin_client.get(PAGE).text
        run_page = admin_client.get(
            f"/admin/django_chronis/run/{runs(waiting)[0].run_id.replace('_', '_5F')}/change/"
        ).text
    assert "is at its CONCURRENCY of 1, held by holder" in page
    assert "1 at once, 100/min" in page
    assert "&lt;b&gt;" in page
    assert "Waiting for the lock &#x27;&lt;i&gt;&#x27;, held by" in page
    assert "Waiting for the lock" in run_page


@pytest.mark.parametrize("name", ["default", "*"])
def test_an_operator_pauses_with_a_note_and_resumes(clock, admin_client, name):
    job = scheduler.every(hours=1).run("note")
    assert admin_client.get(f"{PAGE}pause/?name={name}").status_code == 200
    assert fresh(job).status == "scheduled"
    page = admin_client.post(f"{PAGE}pause/?name={name}", {"duration": "1h", "note": "Upgrade"}, follow=True).text
    assert "Paused by admin (admin): Upgrade. It resumes Mon 4 Jan 2027, 11:00 UTC." in page
    assert fresh(job).status == "paused"
    assert "Released 1 schedule." in admin_client.post(f"{PAGE}resume/?name={name}", follow=True).text


def test_pausing_everything_takes_the_right_to_operate_rules_too(clock, client):
    user = User.objects.create_user("ada", is_staff=True)
    client.force_login(user)
    assert client.get(PAGE).status_code == 403
    user.user_permissions.add(Permission.objects.get(codename="operate_job"))
    assert "Pause everything" not in client.get(PAGE).text
    answers = [client.post(f"{PAGE}pause/?name={name}", {"note": "x"}).status_code for name in ("*", "default")]
    assert answers == [403, 302]
