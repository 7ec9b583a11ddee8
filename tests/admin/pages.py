"""Reading the admin's pages, and sending their forms back as a browser would."""

from html.parser import HTMLParser

from django.contrib.messages import get_messages

from django_chronis.models import Schedule

ROOT = "/admin/django_chronis/"


def row(job):
    return Schedule.objects.get(job_id=job.job_id)


def url(job, page="change"):
    return f"{ROOT}{job.kind}/{row(job).pk}/{page}/"


def act(client, action, *jobs, **data):
    chosen = [row(job).pk for job in jobs]
    return client.post(f"{ROOT}{jobs[0].kind}/", {"action": action, "_selected_action": chosen, "index": 0, **data})


def add(client, kind, **typed):
    address = f"{ROOT}{kind}/add/"
    return client.post(address, Page(client.get(address)).forms[f"{kind}_form"] | typed)


def opened(client, job):
    return Page(client.get(url(job))).forms[f"{job.kind}_form"]


def save(client, job, form, **typed):
    response = client.post(url(job), form | typed)
    assert response.status_code == 302, response.context["form"].errors


def told(response):
    return " ".join(map(str, get_messages(response.wsgi_request)))


class Page(HTMLParser):
    """`text` is what a reader sees, and `forms` has what each form would send, by the form's id."""

    def __init__(self, response, status=200):
        super().__init__()
        assert response.status_code == status
        self.tags, self.forms, self._words, self._form, self._open = [], {}, [], {}, (None, None)
        self.feed(response.content.decode())
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.append((tag, attrs))
        name = None if "disabled" in attrs else attrs.get("name")
        if tag == "form":
            self._form = self.forms.setdefault(attrs.get("id"), {})
        elif tag == "input" and name and attrs["type"] != "submit":
            if attrs["type"] == "checkbox" and "value" in attrs:
                self._form.setdefault(name, []).extend([attrs["value"]] if "checked" in attrs else [])
            elif attrs["type"] != "checkbox" or "checked" in attrs:
                self._form[name] = attrs.get("value", "on" if attrs["type"] == "checkbox" else "")
        elif tag in ("select", "textarea") and name:
            self._open = (tag, name)
        elif tag == "option" and self._open[0] == "select" and ("selected" in attrs or self._open[1] not in self._form):
            self._form[self._open[1]] = attrs["value"]

    def handle_endtag(self, tag):
        if tag == self._open[0]:
            self._open = (None, None)

    def handle_data(self, data):
        self._words.append(data)
        if self._open[0] == "textarea":
            self._form[self._open[1]] = data.replace("\r\n", "\n").removeprefix("\n").replace("\n", "\r\n")


def names(client, page, **query):
    return [each.name for each in client.get(f"{ROOT}{page}/", query).context["cl"].result_list]
