"""The OpenAPI document, and the page that shows it."""

from csp.constants import SELF
from csp.decorators import csp_update
from django.views.generic import TemplateView
from ninja.openapi.schema import REF_TEMPLATE, OpenAPISchema
from ninja.operation import Operation

from evalapp.api.access import Token
from evalapp.api.errors import MAX_MEGABYTES, Errors
from labeling.accounts.models import Role
from labeling.text.storable import Json

_DATASET_ID = {"in": "path", "name": "dataset_id", "required": True, "schema": {"type": "integer"}}
_WHO_MAY_CALL = {
    Role.ANNOTATOR: "For every role.",
    Role.LEAD: "For leads.",
    Role.ADMIN: "For admins.",
}
_ERRORS = {
    400: "The body is not JSON.",
    401: "There is no token, or it has expired or been revoked.",
    403: "The role of the token's user does not allow this.",
    404: "It does not exist, or is not open to this token.",
    413: f"The body is over {MAX_MEGABYTES} MB, or holds too many values.",
    422: "The input is refused, and nothing was stored.",
    429: "The token has sent too many requests this minute. Wait as Retry-After says.",
    503: "The database is busy. Try again.",
}


class ApiSchema(OpenAPISchema):
    """Adds what no route declares for itself: who may call it, its dataset id and its errors."""

    def operation_details(self, operation: Operation) -> Json:
        details = super().operation_details(operation)
        details["summary"] = details["summary"].capitalize()
        (token,) = operation.auth_callbacks
        assert isinstance(token, Token)
        who = _WHO_MAY_CALL[token.lowest_role]
        details["description"] = f"{details.get('description', '')}\n\n{who}".strip()
        return details

    def get_paths(self) -> Json:
        paths = super().get_paths()
        errors = Errors.model_json_schema(ref_template=REF_TEMPLATE)
        self.add_schema_definitions(errors.pop("$defs") | {"Errors": errors})
        for path, operations in paths.items():
            for details in operations.values():
                if "{dataset_id}" in path:
                    details["parameters"].insert(0, _DATASET_ID)
                details["responses"] |= _error_responses(path, has_body="requestBody" in details)
        return paths


def _error_responses(path: str, *, has_body: bool) -> dict[int, Json]:
    impossible = set() if has_body else {400, 413}
    if "{" not in path:  # A path without an id names nothing that could be missing.
        impossible.add(404)
    content = {"application/json": {"schema": {"$ref": REF_TEMPLATE.format(model="Errors")}}}
    return {
        status: {"description": description, "content": content}
        for status, description in _ERRORS.items()
        if status not in impossible
    }


# Swagger UI's stylesheet holds its icons as data: URLs, so the page has to allow those.
docs = csp_update({"img-src": [SELF, "data:"]})(TemplateView.as_view(template_name="api/docs.html"))
