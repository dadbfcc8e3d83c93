"""Reading uploaded files into a dataset.

This runs in a process of its own, so that the readers' memory goes back to the system, and a file that
crashes a native reader does not take the API with it.
"""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from solver.spec import SpecError
from store.errors import Unusable


def convert(files: list[tuple[str, Path]], mapping: Any, target: Path) -> dict[str, Any]:
    """Save the dataset at `target`, and return what was understood of it."""
    from solver.datasets import Mapping, read  # These load pandas, which the API itself does without.

    try:
        parsed = Mapping.model_validate(mapping)
    except ValidationError as error:
        first = SpecError.from_validation(error).errors[0]
        raise Unusable(first["detail"], "/mapping" + first["pointer"]) from None
    dataset = read(files, parsed)
    dataset.save(target)
    return dataset.summary
