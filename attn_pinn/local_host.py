"""What a run needs when no server stands behind it. Import it inside `engine()`."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

from attn_pinn.errors import Error
from attn_pinn.files import staging
from attn_pinn.local_data import read_dataset
from attn_pinn.model import model_file
from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.intake.coverage import check_coverage
from attn_pinn.solver.intake.sweep import documents_of, parse_sweep
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.runtime.host import Host, Interrupt, LossRow, Progress
from attn_pinn.solver.spec import Spec
from attn_pinn.specs import Json, with_datasets

if TYPE_CHECKING:
    from attn_pinn.progress import ProgressBar


class LocalHost(Host):
    """Datasets come from files, and the folder of an earlier result stands for a job."""

    def __init__(self, scratch: Path, bar: "ProgressBar | None" = None) -> None:
        self.stopping = False
        self._scratch, self._bar = scratch, bar
        self._datasets: dict[str, Path] = {}
        self._results: dict[str, Path] = {}
        self._loss: float | None = None

    def parse(self, spec: Json) -> Spec:
        return self._checked(parse_spec(with_datasets(spec, self._store)))

    def parse_sweep(self, spec: Json, pointer: str, values: list[Any]) -> list[Spec]:
        settled = with_datasets({"spec": spec, "values": values}, self._store)
        try:
            documents = documents_of(settled["spec"], pointer, settled["values"])
        except ValueError as error:
            raise Error(str(error)) from None
        return list(map(self._checked, parse_sweep(documents, pointer, values)))

    def starting_from(self, spec: Spec, folder: Path) -> Spec:
        """The result goes by its folder's name, since a path may be longer than a spec allows."""
        self._results[folder.name] = folder
        return spec.model_copy(
            update={"training": spec.training.model_copy(update={"init_from": folder.name})}
        )

    def _checked(self, parsed: Spec) -> Spec:
        for dataset_id in parsed.datasets().values():
            self.dataset(dataset_id)
        check_coverage(parsed, cache(lambda dataset_id: Dataset.load(self.dataset(dataset_id))))
        for job_id in parsed.jobs().values():
            self.model(job_id)
        return parsed

    def dataset(self, dataset_id: str) -> Path:
        return self._datasets.get(dataset_id) or super().dataset(dataset_id)

    def model(self, job_id: str) -> Path:
        if not (folder := self._results.get(job_id, Path(job_id))).exists():
            raise Error(f"there is no result folder {job_id}; for a job on a server, submit the spec there")
        return model_file(folder)

    def cached(self, key: str, path: Path, make: Callable[[Path], None]) -> None:
        """In the user's cache folder, where a file appears whole or not at all."""
        kept = user_cache_path("attn-pinn") / key
        if kept.exists():
            shutil.copyfile(kept, path)
            return
        make(path)
        # A full or read-only disk only means that it is made again.
        with suppress(OSError), staging(kept.parent) as stage:
            shutil.copy(path, stage / key)

    def report(self, progress: Progress, losses: LossRow | None) -> None:
        self._loss = losses["total"] if losses else self._loss
        stage = "stopping; Ctrl-C again drops the result" if self.stopping else progress.stage
        if self._bar:
            self._bar.show(stage, progress.fraction, progress.step, progress.seconds_left, self._loss)

    def interrupt(self) -> Interrupt | None:
        return "cancel" if self.stopping else None

    def _store(self, files: list[Path], mapping: Json | None) -> str:
        dataset_id = f"{len(self._datasets) + 1}-{files[0].name[-100:]}"
        self._datasets[dataset_id] = self._scratch / f"dataset-{len(self._datasets)}"
        read_dataset(files, mapping).save(self._datasets[dataset_id])
        return dataset_id
