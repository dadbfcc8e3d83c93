"""Reads data files with no server. Import it inside `engine()`."""

from pathlib import Path

from pydantic import ValidationError

from attn_pinn.errors import Error
from attn_pinn.solver.datasets import Dataset, Mapping, read
from attn_pinn.solver.spec import SpecError
from attn_pinn.specs import Json


def read_dataset(files: list[Path], mapping: Json | None) -> Dataset:
    try:
        checked = Mapping.model_validate(mapping or {})
    except ValidationError as error:
        raise Error("the mapping cannot be used", SpecError.from_validation(error).errors) from None
    return read([(file.name, file) for file in files], checked)
