import pytest
from django.test import Client

from tests.sign_on.provider import running_provider


@pytest.fixture(scope="package")
def running():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def provider(running, settings, db):
    settings.OIDC_VARIABLES = running.variables()
    running.changes.clear()
    running.wrong_claims.clear()
    return running


class Browser(Client):
    def __init__(self, provider):
        super().__init__(headers={"Host": "localhost"})
        self.provider = provider

    def leave(self, path="/sign-on/", **form):
        """The address at the provider."""
        return self.post(path, form)["Refresh"].removeprefix("0; url=")

    def come_back(self, url, subject):
        return self.land(self.get(self.provider.authorize(url, sub=subject)))

    def land(self, reply):
        self.place = reply["Location"]
        self.said = " ".join(map(str, self.get(self.place).context["messages"]))
        return self

    @property
    def user(self):
        """Who is signed in, by what a page makes of the session."""
        user = self.get("/sign-in/").wsgi_request.user
        return user if user.is_authenticated else None


@pytest.fixture
def browser(provider):
    return Browser(provider)


@pytest.fixture
def sign_on(provider):
    """Signs on in a new browser, as a subject of whom the provider says these claims."""

    def sign_on(subject, link="", next="", **claims):
        provider.knows(subject, **claims)
        browser = Browser(provider)
        secret = link.split("/")[-2] if link else ""
        return browser.come_back(browser.leave(link=secret, next=next), subject)

    return sign_on
