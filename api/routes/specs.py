"""Help with writing a spec: the built-in cases, and validation without a job."""

import inspect
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from api.deps import Document
from api.drafts import SPEC_BODY
from api.shapes import Page
from solver.cases import CASES
from solver.spec import parse_spec

router = APIRouter(tags=["specs"])


class BuiltInCase(BaseModel):
    name: str
    description: str
    parameters: dict[str, Any] = Field(description="A JSON schema, with the defaults.")


@router.get("/v1/cases")
def list_cases() -> Page[BuiltInCase]:
    return Page[BuiltInCase](
        items=[
            BuiltInCase(
                name=name, description=inspect.getdoc(case) or "", parameters=case.model_json_schema()
            )
            for name, case in CASES.items()
        ]
    )


@router.post("/v1/specs/validate", openapi_extra=SPEC_BODY)
def validate_spec(document: Document) -> dict[str, Any]:
    """The spec's long form, or the errors that a job would be refused with. Stored ids are not looked up."""
    return parse_spec(document).to_json()
