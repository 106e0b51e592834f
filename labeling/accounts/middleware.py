"""Requires signing in, and turns an InputError into a 400 reply."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from labeling.errors import InputError


def _sent_json(request: HttpRequest) -> bool:
    return request.content_type == "application/json"


class SignInRequired(LoginRequiredMiddleware):
    """Redirects only whole pages. A script would take the sign-in page for its answer."""

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if _sent_json(request):
            return JsonResponse({"error": "You are signed out."}, status=401)
        if getattr(request, "htmx", False):
            return HttpResponseClientRefresh()
        return super().handle_no_permission(request, view_func)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # On a shared computer, Back must not show an annotator what a lead saw.
        add_never_cache_headers(response)
        return response


class ShowInputErrors(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, InputError):
            return None
        if _sent_json(request):
            return JsonResponse({"error": str(error)}, status=400)
        back = request.headers.get("Referer")
        is_ours = url_has_allowed_host_and_scheme(back, request.get_host())
        context = {"exception": error, "back": is_ours and back}
        return render(request, "400.html", context, status=400)
