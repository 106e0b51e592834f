"""One server and three signed-in people for many tests. Each test has a dataset of its own.

Starting a server and a browser's profile takes longer than most tests of labelling do.
"""

import json
from contextlib import contextmanager
from functools import partial

from tests.browser.conftest import Site, skip_practice
from tests.installation import Installation

WIDE = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 720}
ROLES = {"ann": "annotator", "bob": "annotator", "lead": "admin"}
LONGEST_TIMER = 5000  # in milliseconds: the page has by then sent its draft, or tried again


class LabellingSite(Site):
    """Ann's clock can be moved on. Bob has a touch screen."""

    command = ("serve", "--no-worker")

    def sign_everyone_in(self):
        self.people = {
            name: self.person(name, role, at="/", has_touch=name == "bob")
            for name, role in ROLES.items()
        }
        self.people["ann"].clock.install()
        self.token = self.install.prepare("token", "add", "lead", "--name", "tests").strip()
        self.datasets = 0

    def load(self, *rows, **settings):
        """Makes a new dataset, which the other methods are then about."""
        self.datasets += 1
        self.name, self.path = f"support-{self.datasets}", f"/d/{self.datasets}"
        self.install.prepare("import", self.install.write(rows), "--dataset", self.name)
        self.members = {"lead"}
        if settings:
            self.configure(**settings)

    def configure(self, **settings):
        url = f"/api/v1/datasets/{self.datasets}/settings"
        headers = {"Authorization": f"Bearer {self.token}"}
        reply = self.people["lead"].request.patch(url, data=settings, headers=headers)
        assert reply.ok, reply.text()

    def visit(self, name, at="label/", viewport=WIDE):
        if name not in self.members:
            self._add_member(name)
        page = self.people[name]
        if page.viewport_size != viewport:
            page.set_viewport_size(viewport)
        page.goto(f"{self.path}/{at}")
        if at == "label/":
            skip_practice(page)
        return page

    def _add_member(self, name):
        lead = self.people["lead"]
        cookies = {cookie["name"]: cookie["value"] for cookie in lead.context.cookies()}
        form = {"name": name, "role": "annotator", "csrfmiddlewaretoken": cookies["evalapp_csrf"]}
        assert lead.request.post(f"{self.path}/team/", form=form).ok
        self.members.add(name)

    def on_another_computer(self, name):
        """The person's labelling page, in a browser that has none of their drafts."""
        page = self.page(storage_state={"cookies": self.people[name].context.cookies()})
        page.goto(f"{self.path}/label/")
        return page

    def exported(self):
        self.install.prepare("export", self.name, "--format", "jsonl", "--out", "out.jsonl")
        lines = (self.install.folder / "out.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def check_and_tidy(self):
        for context in self.contexts[len(ROLES) :]:
            context.close()
        del self.contexts[len(ROLES) :]
        self.people["ann"].context.set_offline(False)
        faults, self.faults[:] = list(self.faults), []
        assert faults == []
        assert "Traceback" not in self.install.log.read_text()


@contextmanager
def labelling_site(folder, browser, preparer):
    with Installation(folder) as install:
        install.prepare = partial(preparer, install)
        preparer.migrate(install)
        site = LabellingSite(install, browser)
        site.start()
        site.sign_everyone_in()
        yield site
        for context in site.contexts:
            context.close()


def let_timers_run(page):
    """For Ann's page, so that no test waits for a draft to be sent."""
    page.clock.fast_forward(LONGEST_TIMER)


def ends_of(page, selector, text):
    """The points of the screen where a piece of an element's text begins and ends."""
    return page.locator(selector).evaluate(
        """(element, text) => {
            const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
            while (!nodes.nextNode().data.includes(text));
            const range = new Range(), at = nodes.currentNode.data.indexOf(text);
            range.setStart(nodes.currentNode, at);
            range.setEnd(nodes.currentNode, at + text.length);
            const boxes = [...range.getClientRects()];
            const middle = (box) => box.top + box.height / 2;
            const first = boxes[0], last = boxes.at(-1);
            return [[first.left + 1, middle(first)], [last.right - 1, middle(last)]];
        }""",
        text,
    )


def select(page, selector, text, to=None):
    """Drags the mouse over a piece of an element's text, or on to the end of another piece."""
    start, _ = ends_of(page, selector, text)
    _, end = ends_of(page, selector, to or text)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()
