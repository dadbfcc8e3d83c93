"""A trained model on this machine."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from attn_pinn.engine import engine
from attn_pinn.errors import Error
from attn_pinn.files import replacing
from attn_pinn.names import FIELDS, FORMATS, MODEL
from attn_pinn.solution import Export, Solution
from attn_pinn.specs import Json, PathLike

if TYPE_CHECKING:
    import attn_pinn.solver.results.model
    from attn_pinn.solution import Array


class Model(Solution):
    """A flow that can be evaluated anywhere, with no server and none of the data that it was trained on."""

    def __init__(self, trained: "attn_pinn.solver.results.model.Model") -> None:
        self._trained = trained

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a model.safetensors, or the result folder that holds one."""
        file = model_file(Path(path))
        with engine():
            import attn_pinn.solver.results.model

            return cls(attn_pinn.solver.results.model.Model.load(file))

    def spec(self) -> Json:
        """The long form of the spec that was solved."""
        return self._trained.spec.to_json()

    def _export(self, path: Path, wanted: Export, metrics: Callable[[], Json] = dict) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with engine(), tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
            from attn_pinn.solver.results.export.regrid import Grid, regrid

            sampled = Path(folder, FIELDS)
            regrid(self._trained, sampled, Grid(*wanted.grid), wanted.name, wanted.t)
            convert(sampled, path, wanted._replace(t=None), metrics)

    def _evaluate(self, points: "list[Array]") -> "dict[str, Array]":
        with engine():
            from attn_pinn.solver.results.export.points import evaluate_at

            return evaluate_at(self._trained, *points)


def model_file(path: Path) -> Path:
    file = path / MODEL if path.is_dir() else path
    if not file.is_file():
        raise Error(f"there is no model at {file}")
    return file


def convert(source: Path, path: Path, wanted: Export, metrics: Callable[[], Json]) -> None:
    """Write a part of a fields file in another format."""
    with engine():
        from attn_pinn.solver.results.export import open_fields
        from attn_pinn.solver.results.formats import Look

        if wanted.format not in FORMATS:
            raise Error(f"there is no format {wanted.format!r}; choose from {', '.join(FORMATS)}")
        look = Look(wanted.overlay, wanted.low, wanted.high)
        with open_fields(source) as fields, replacing(path) as file:
            chosen = fields.select([wanted.name] if wanted.name else [], wanted.t)
            file.writelines(FORMATS[wanted.format].encode(chosen.shown(look, metrics)))
