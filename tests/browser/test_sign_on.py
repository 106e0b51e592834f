"""Single sign-on in Chromium, which holds the way to the provider against our security policy."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible
from tests.sign_on.provider import running_provider

pytestmark = pytest.mark.embedded_only


def sign_on(page, subject):
    page.get_by_role("button", name="Sign in with Company").click()
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def test_a_stranger_is_refused_and_then_comes_in_by_an_invitation(site):
    with running_provider() as provider:
        site.install.environment |= provider.variables()
        added = site.install.prepare("user", "add", "ana", "--role", "lead")
        site.command = ("serve", "--no-worker")
        site.start()
        page = site.page()
        page.goto("/tokens/")
        sign_on(page, "s1")
        expect(page.get_by_role("status")).to_contain_text("you have no access")
        assert_accessible(page)

        page.goto(re.search(r"/sign-in/invitation/\S+", added)[0])
        sign_on(page, "s1")
        page.get_by_role("button", name="Sign out").click()
        page.goto("/tokens/")
        sign_on(page, "s1")
        expect(page).to_have_url(f"{site.url}/tokens/")
        expect(page.locator(".person")).to_have_text("ana")
        site.faults[:] = [url for url in site.faults if not str(url).startswith(provider.url)]
