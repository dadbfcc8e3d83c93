"""A job's fields, in every format, on its own grid or another."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response
from fastapi import Path as PathParameter
from fastapi.responses import StreamingResponse
from pydantic import Field, field_validator

from attn_pinn.api.deps import CallerJob, StoreDep, result_file
from attn_pinn.api.downloads import file_response, spooled_response
from attn_pinn.api.models import with_model
from attn_pinn.api.problems import Problem
from attn_pinn.solver.results.export import Fields, open_fields
from attn_pinn.solver.results.export.regrid import Grid, regrid
from attn_pinn.solver.results.formats import FORMATS, OVERLAYS, Look
from attn_pinn.solver.runtime.host import FIELDS, METRICS
from attn_pinn.solver.spec.schema import Strict, suggest
from attn_pinn.store.database import Store
from attn_pinn.store.jobs import Job, results
from attn_pinn.store.scratch import working_folder

router = APIRouter(prefix="/v1/jobs/{job_id}/fields", tags=["fields"])
MAX_SAMPLED_POINTS = 2**24
PIECE_BYTES = 1 << 20

_Count = Annotated[int | None, Field(ge=2, description="Sample the model anew, with this many points.")]


class Choice(Strict):
    format: str = Field("nc", json_schema_extra={"enum": list(FORMATS)})
    t: float | None = None
    """One time: the nearest stored, or exactly this on a new grid. By default, a png shows the last."""
    nx: _Count = None
    ny: _Count = None
    nt: _Count = None
    window: str | None = None
    """Sample this part of the domain anew: `left,right,bottom,top`."""
    overlay: str | None = Field(None, json_schema_extra={"enum": list(OVERLAYS)})
    """How a picture shows the velocity."""
    low: float | None = None
    """The low end of a picture's colour scale."""
    high: float | None = None
    """The high end of a picture's colour scale."""

    @field_validator("format")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in FORMATS:
            raise ValueError(f"unknown format; {suggest(name, FORMATS)}")
        return name


_Name = Annotated[
    str, PathParameter(description="`u`, `v`, `p`, or any that `/grid` lists.", examples=["vorticity"])
]
_FILES: dict[str, Any] = {"content": {format.media_type: {} for format in FORMATS.values()}}


@router.get("", response_class=Response, responses={200: _FILES})
def download_fields(
    job: CallerJob, store: StoreDep, request: Request, choice: Annotated[Choice, Query()]
) -> Response:
    """All fields. `vtk` is a zip of a `.pvd` and its files."""
    if choice == Choice() and (stored := results(store, job.id).get(FIELDS)):
        return file_response(request, stored, FIELDS, FORMATS["nc"].media_type)
    return _respond(job, store, request, None, choice)


@router.get("/{name}", response_class=Response, responses={200: _FILES})
def download_field(
    name: _Name, job: CallerJob, store: StoreDep, request: Request, choice: Annotated[Choice, Query()]
) -> Response:
    """One field, as data or as a picture."""
    return _respond(job, store, request, name, choice)


def _respond(job: Job, store: Store, request: Request, name: str | None, choice: Choice) -> Response:
    format = FORMATS[choice.format]
    pieces = _encode(job, store, name, choice)
    first = next(pieces)  # A refusal comes before this piece, and `name` is then ours.
    content = chain([first], pieces)
    showing = "inline" if format.media_type.startswith("image/") else "attachment"
    headers = {"Content-Disposition": f'{showing}; filename="{name or "fields"}{format.suffix}"'}
    if "range" in request.headers and "if-range" not in request.headers:
        # An export's length is known only once it is all made.
        return spooled_response(
            content, store.settings.scratch, format.media_type, headers, request.headers["range"]
        )
    return StreamingResponse(content, 200, headers | {"Accept-Ranges": "bytes"}, format.media_type)


def _encode(job: Job, store: Store, name: str | None, choice: Choice) -> Iterator[bytes]:
    stored = result_file(store, job, METRICS)
    look = Look(choice.overlay, choice.low, choice.high)
    with chosen_fields(job, store, name, choice) as fields:
        shown = fields.shown(look, lambda: orjson.loads(stored.readall()))
        yield from _gathered(FORMATS[choice.format].encode(shown))


def edges_of(window: str | None) -> list[float] | None:
    try:
        return None if window is None else [float(edge) for edge in window.split(",")]
    except ValueError:
        raise Problem(422, "give the window as four numbers: left,right,bottom,top", "/window") from None


@contextmanager
def chosen_fields(job: Job, store: Store, name: str | None, choice: Choice) -> Iterator[Fields]:
    """The stored fields, or those that the model gives if they were not kept or another grid is asked for."""
    grid, t = Grid(choice.nx, choice.ny, choice.nt, edges_of(choice.window)), choice.t
    with ExitStack() as stack:
        if stored := results(store, job.id).get(FIELDS):
            chosen = stack.enter_context(open_fields(stored)).select([name] if name else [], t)
        if any(grid) or not stored:
            path = stack.enter_context(working_folder(store.settings)) / FIELDS
            with_model(store, job, lambda model: regrid(model, path, grid, name, t, MAX_SAMPLED_POINTS))
            chosen = stack.enter_context(open_fields(path)).select([name] if name else [])
        yield chosen


def _gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Each piece costs a change of thread, so small ones are joined."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) >= PIECE_BYTES:
            yield b"".join(held)
            held, size = [], 0
    yield b"".join(held)
