"""Signing on the decision's page, the page of a signed decision, and its gate file."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from evalapp.comparison.analysis import caching
from evalapp.comparison.models import Signature
from evalapp.comparison.report.decision.statement import STATE_WORDS
from evalapp.comparison.views.links import Links
from evalapp.comparison.views.showing import links_of, scope_of
from evalapp.signing.signatures import sign
from evalapp.signing.signed_gate import gate_of
from evalapp.signing.staleness import check
from evalapp.stats.decision import State
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.errors import InputError

GATE_FILE = "evalapp-gate.json"


@require_POST
def sign_decision(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    scope, fingerprint = scope_of(request, dataset), request.POST.get("fingerprint", "")
    try:
        with caching.left_to_workers():
            signature, is_new = sign(dataset, scope, fingerprint, request.user.username)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(links_of(request, dataset).to("compare"))
    if not is_new:
        messages.info(request, "This decision was signed already.")
    return redirect("decision_signed", dataset.pk, signature.pk)


@require_safe
def signed_page(request: SignedInRequest, dataset_id: int, signature_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    signature = get_object_or_404(Signature, dataset=dataset, pk=signature_id)
    kept = signature.calibration.scope.as_query() | {"oracle": signature.oracle}
    context = {
        "dataset": dataset,
        "signature": signature,
        "state_words": STATE_WORDS[State(signature.state)],
        "signed": check(signature),
        "gate": gate_of(signature),
        "file_name": GATE_FILE,
        "links": Links(dataset.pk, kept),
        "others": Signature.objects.filter(dataset=dataset).exclude(pk=signature.pk).reverse(),
    }
    return render(request, "signing/signed.html", context)


@require_safe
def gate_file(request: SignedInRequest, dataset_id: int, signature_id: int) -> HttpResponse:
    signature = get_object_or_404(Signature, dataset=as_lead(request, dataset_id), pk=signature_id)
    gate = gate_of(signature)
    if gate.file is None:
        raise InputError(gate.why_missing)
    headers = {"Content-Disposition": content_disposition_header(True, GATE_FILE)}
    return HttpResponse(gate.file, content_type="application/json", headers=headers)
