"""Sends requests to one server with one token, tries again where that is safe, and reads errors."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from evalapp_client.errors import ApiError, EvalappError, Fault, Unreachable

Json = dict[str, Any]

_API_ROOT = "/api/v1"
_TRIES = 5
_FIRST_WAIT = 0.5  # seconds, which double with each try
_LONGEST_WAIT = 60
_CONNECT_TIMEOUT = 10
_PAGE_SIZE = 500
_NOT_FOUND = 404
_TOO_MANY_REQUESTS = 429
_PASSING_FAILURES = (502, 503, 504)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_TOKEN = re.compile(r"[!-~]+")


class Connection:
    def __init__(
        self, url: str, token: str, timeout: float, transport: httpx.BaseTransport | None
    ) -> None:
        self._token = token.strip()
        # A header that httpx refuses is quoted in its error, so the token is checked here.
        if not _TOKEN.fullmatch(self._token):
            raise EvalappError("The token holds a space or another character that no token has.")
        self.url = _server_address(url)
        self.repeats = 0  # how many requests were sent again though they may have been carried out
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=httpx.Timeout(timeout, connect=_CONNECT_TIMEOUT),
            follow_redirects=False,
            transport=transport,
        )

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, body: Json | None, query: Mapping[str, Any]) -> Any:
        only_reads = method.upper() == "GET"
        return self._json_of(self.send(method, path, body, query, can_repeat=only_reads))

    def get(self, path: str, query: Mapping[str, Any] | None = None) -> Any:
        return self.request("GET", path, None, query or {})

    def post(self, path: str, body: Json | bytes, *, can_repeat: bool) -> Any:
        return self._json_of(self.send("POST", path, body, can_repeat=can_repeat))

    def pages(self, path: str, query: Mapping[str, Any]) -> Iterator[Json]:
        """Every page of a list, to its end."""
        after: int | None = 0
        while after is not None:
            page = self.get(path, {"limit": _PAGE_SIZE, **query, "after": after})
            yield page
            after = page["next"]

    def send(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        query: Mapping[str, Any] | None = None,
        *,
        can_repeat: bool,
    ) -> httpx.Response:
        """`can_repeat` says that it does no harm if the server carries the request out twice."""
        given = {name: value for name, value in (query or {}).items() if value is not None}
        request = self._http.build_request(
            method,
            # The path is appended as text, so that no path can lead the token to another host.
            f"{self.url}{_API_ROOT}/{path.lstrip('/')}",
            params=given or None,
            content=json.dumps(body).encode() if isinstance(body, dict) else body,
            headers={"Content-Type": "application/json"},
        )
        response = self._send_with_retries(request, can_repeat)
        if not response.is_success:
            raise ApiError(response.status_code, self._faults_in(response))
        return response

    def _json_of(self, response: httpx.Response) -> Any:
        try:
            return response.json() if response.content else None
        except ValueError:
            message = f"{self.url} does not answer with JSON. Is it the address of evalapp?"
            raise EvalappError(message) from None

    def _send_with_retries(self, request: httpx.Request, can_repeat: bool) -> httpx.Response:
        tries = 0
        while True:
            tries += 1
            wait = _FIRST_WAIT * 2 ** (tries - 1)
            try:
                response = self._http.send(request)
            except httpx.RequestError as error:
                may_be_done = not isinstance(error, _NEVER_SENT)
                if tries == _TRIES or (may_be_done and not can_repeat):
                    cause = self._without_token(f"{type(error).__name__}: {error}")
                    raise Unreachable(f"No reply came from {self.url} ({cause}).") from None
            else:
                may_be_done = can_repeat and response.status_code in _PASSING_FAILURES
                is_worth_a_try = may_be_done or response.status_code == _TOO_MANY_REQUESTS
                if tries == _TRIES or not is_worth_a_try:
                    return response
                asked = response.headers.get("Retry-After", "")
                wait = min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else wait
            self.repeats += may_be_done
            time.sleep(wait)

    def _faults_in(self, response: httpx.Response) -> list[Fault]:
        if response.has_redirect_location:
            target = self._without_token(response.headers["Location"])
            advice = "The client follows no redirect, so give it the server's own address."
            return [Fault(f"{self.url} redirects to {target}. {advice}")]
        try:
            faults = [
                Fault(
                    self._without_token(fault["message"]),
                    fault["field"] and self._without_token(fault["field"]),
                )
                for fault in response.json()["errors"]
            ]
        except (ValueError, LookupError, TypeError, AttributeError):
            faults = []
        # A proxy's error page is not shown, since it may quote the request's headers.
        status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        doubt = " Is it the address of evalapp?" if response.status_code == _NOT_FOUND else ""
        return faults or [Fault(f"{self.url} answered with {status}.{doubt}")]

    def _without_token(self, text: str) -> str:
        return text.replace(self._token, "[token]")


def _server_address(url: str) -> str:
    """The errors do not quote the address, which may be a token that was given in its place."""
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise EvalappError("Give the server's address as in http://127.0.0.1:8000.")
    if parsed.userinfo or parsed.query or parsed.fragment:
        raise EvalappError("Give the server's address without a name, a password, a ? or a #.")
    return str(parsed).rstrip("/").removesuffix(_API_ROOT)
