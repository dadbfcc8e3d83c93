"""An attempt's working folder. Folders that a killed worker left behind are cleared away."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from worker.host import result_folder

_PREFIX = "attempt-"
_LOCK = "in-use.lock"


@contextmanager
def attempt_folder(root: Path) -> Iterator[Path]:
    with (
        TemporaryDirectory(prefix=_PREFIX, dir=root, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, _LOCK)),
    ):
        result_folder(Path(name)).mkdir()
        yield Path(name)


def clear_abandoned(root: Path) -> None:
    for folder in root.glob(f"{_PREFIX}*"):
        if result_folder(folder).exists():  # So its owner has taken the lock.
            with suppress(Timeout, OSError), FileLock(folder / _LOCK, blocking=False):
                shutil.rmtree(folder)
