"""Someone who labels over HTTP all through a fault, and notes what the server acknowledged."""

import contextlib
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.cast import FOUR, filled
from tests.installation import PASSWORD, until


class Annotator:
    def __init__(self, site, name, dataset_id):
        self.site, self.acknowledged = site, set()
        self.client = httpx2.Client(timeout=60, trust_env=False)
        self.client.get(f"{site.url}/sign-in/")
        self.post("/sign-in/", data={"username": name, "password": PASSWORD})
        self.post(f"/d/{dataset_id}/practice/")
        page = self.client.get(f"{site.url}/d/{dataset_id}/label/").text
        self.sheet = json.loads(re.search(r'id="start"[^>]*>(.*?)</script>', page)[1])["sheet"]

    def post(self, path, **body):
        token = {"X-CSRFToken": self.client.cookies["evalapp_csrf"]}
        return self.client.post(self.site.url + path, headers=token, **body)

    def submit(self):
        """As on the page, a row that was not saved stays in hand and is sent again."""
        with contextlib.suppress(httpx2.TransportError):
            reply = self.post(f"{self.sheet['url']}submit/", json=filled(self.sheet, support=FOUR))
            if not reply.is_server_error:
                self.acknowledged.add(self.sheet["row"])
                self.sheet = reply.raise_for_status().json()["sheet"]

    @contextlib.contextmanager
    def labelling(self):
        """From before the body until after it."""
        enough = threading.Event()

        def keep_submitting():
            while not enough.wait(0.05):
                self.submit()

        def one_more_row():
            before = len(self.acknowledged)
            until(lambda: len(self.acknowledged) > before or (working.done() and working.result()))

        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(keep_submitting)
            try:
                one_more_row()
                yield
                one_more_row()
            finally:
                enough.set()
        working.result()
