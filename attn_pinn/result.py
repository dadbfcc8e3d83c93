"""A folder of results on this machine."""

import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from attn_pinn.errors import Error
from attn_pinn.files import staging_result
from attn_pinn.model import Model, convert
from attn_pinn.names import FIELDS, LOSSES, METRICS, MODEL, RESULT_FILES, VIEWS
from attn_pinn.solution import Export, Solution
from attn_pinn.specs import Json, PathLike

if TYPE_CHECKING:
    import pandas as pd

    from attn_pinn.solution import Array


class Result(Solution):
    """What `solve` or `Job.download` has written. It has the methods of a finished `Job`."""

    def __init__(self, folder: PathLike, status: str | None = None) -> None:
        self.folder = Path(folder).absolute()
        self.status = status
        """`succeeded` or `cancelled`; None for a folder that was opened by its name."""

    def __repr__(self) -> str:
        return f"Result({str(self.folder)!r})"

    @cached_property
    def model(self) -> Model:
        return Model.load(self._file(MODEL))

    def metrics(self) -> Json:
        return dict(orjson.loads(self._file(METRICS).read_bytes()))

    def losses(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.read_csv(self._file(LOSSES))

    def save(self, folder: PathLike) -> "Result":
        """Copy the files to another folder."""
        with staging_result(Path(folder)) as stage:
            for name in RESULT_FILES:
                if name not in VIEWS or (self.folder / name).exists():
                    shutil.copyfile(self._file(name), stage / name)
        return Result(folder, self.status)

    def _export(self, path: Path, wanted: Export) -> None:
        metrics = self.metrics if (self.folder / METRICS).is_file() else dict
        has_only_model = not (self.folder / FIELDS).exists() and (self.folder / MODEL).exists()
        if all(part is None for part in wanted.grid) and not has_only_model:
            convert(self._file(FIELDS), path, wanted, metrics)
        else:
            self.model._export(path, wanted, metrics)

    def _evaluate(self, points: "list[Array]") -> "dict[str, Array]":
        return self.model._evaluate(points)

    def _file(self, name: str) -> Path:
        if not (path := self.folder / name).is_file():
            raise Error(f"{self.folder} has no {name}; give a folder that `solve` or `download` wrote")
        return path
