"""Wherever someone waits on a worker, the page says when there is none."""

import html
import re

from django.test import Client
from django.utils import timezone

from evalapp.comparison.analysis import caching
from evalapp.comparison.models import Rerun
from evalapp.files.models import Passage, Upload
from evalapp.judging.models import Run, Worker
from labeling.accounts.models import Role, User
from labeling.datasets.models import Dataset
from tests.cast import Person, dataset_of
from tests.comparison.rows import scored


def test_every_page_that_waits_says_so_until_a_worker_is_alive(databases):
    databases.upgraded()
    Run.objects.update(state=Run.State.RUNNING, finished=None)
    for tasks in (Upload, Passage):
        tasks.objects.update(state=tasks.State.QUEUED)
    User.objects.filter(username="lead").update(role=Role.ADMIN)
    (client := Client()).force_login(User.objects.get(username="lead"))
    support, shop = (f"/d/{Dataset.objects.get(name=name).pk}" for name in ("support", "shop"))
    Rerun.objects.update(is_recalibrated=False)
    run = Rerun.objects.get().run_id
    pages = ["/", "/import/1/", "/questions/1/", f"{support}/runs/", f"{support}/runs/{run}/"]
    comparing = ("", "review/", "controls/", "controls/runs/", f"reruns/{run}/")
    pages += [f"{support}/compare/{page}" for page in comparing]
    pages += [f"{shop}/production/{page}" for page in ("", "traces/", "sampling/")]

    def saying():
        return [page for page in pages if "No worker is" in client.get(page).text]

    assert saying() == pages
    Run.objects.filter(pk=run).update(state=Run.State.FINISHED)  # the drift is a worker's task
    assert f"{support}/compare/reruns/{run}/" in saying()
    Worker.objects.create(name="elsewhere:1", seen=timezone.now())
    assert saying() == []


def test_a_page_that_waits_for_an_analysis_notices_that_the_worker_has_gone(db, monkeypatch):
    monkeypatch.setattr(caching, "SMALL", 0)
    lead = Person("lead", dataset_of(scored(1, 0.5, x=1)), "lead")
    Worker.objects.create(name="elsewhere:1", seen=timezone.now())
    page = lead.get("compare/")
    notice, query = re.search(r'id="([^"]+)" hx-get="([^"]+)"', page.text).groups()

    def poll():
        url = page.request["PATH_INFO"] + html.unescape(query)
        return lead.client.get(url, headers={"HX-Request": "true", "HX-Trigger": notice})

    assert poll().status_code == 204
    Worker.objects.all().delete()
    assert poll()["HX-Refresh"] == "true"
