"""The spec: one set of models for validation, OpenAPI, the command line and the docs. Imports no torch."""

from typing import Any

from pydantic import ValidationError

from solver.spec.errors import SpecError
from solver.spec.output import Output
from solver.spec.problem import Problem
from solver.spec.spec import Spec
from solver.spec.training import Training

__all__ = ["Output", "Problem", "Spec", "SpecError", "Training", "parse_spec"]


def parse_spec(data: Any) -> Spec:
    """Validate decoded JSON, expand a case, and refuse a flow that is ill-posed. Raises SpecError."""
    from solver.wellposed import check  # It builds the flow, which is made from this package's models.

    try:
        spec = Spec.model_validate(data)
    except ValidationError as error:
        raise SpecError.from_validation(error) from None
    check(spec)
    return spec
