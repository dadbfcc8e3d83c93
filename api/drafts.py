"""From a user's spec to a job that the store can queue."""

from typing import Any

from api import openapi
from solver.spec import Spec, parse_spec
from store.jobs import Draft

EXAMPLE = {"name": "Cavity", "problem": {"case": "cavity", "reynolds": 100}, "training": {"max_seconds": 30}}
SPEC_BODY = openapi.json_body(Spec, {"A built-in case": EXAMPLE})


def draft(document: Any) -> Draft:
    spec = parse_spec(document)
    return Draft(spec.to_json(), spec.name, spec.training.device, spec.datasets(), spec.jobs())
