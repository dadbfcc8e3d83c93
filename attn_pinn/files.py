"""Write results without spoiling what was there, should the writing fail."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

FIELDS, METRICS, LOSSES, PICTURE, MODEL = RESULT_FILES = (
    "fields.nc",
    "metrics.json",
    "losses.csv",
    "vorticity.png",
    "model.safetensors",
)
"""A result's files, under the names that the server gives them."""


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A temporary folder whose files move into `folder` when the block ends well."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as stage:
        yield Path(stage)
        for file in Path(stage).iterdir():
            file.replace(folder / file.name)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    with staging(path.parent) as stage, (stage / path.name).open("wb") as file:
        yield file
