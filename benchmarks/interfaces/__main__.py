"""Print the figures behind docs/speed.md: feature × interface × size, each beside a peer or a floor.

python -m benchmarks.interfaces [PART ...]
"""

import argparse
import compileall
import tempfile
from pathlib import Path

from benchmarks.cluster import Service
from benchmarks.interfaces import features, jobs
from benchmarks.interfaces.bench import Bench, wire
from benchmarks.interfaces.exports import exports
from benchmarks.interfaces.growth import growth
from benchmarks.interfaces.scaling import scaling

PARTS = {
    "start_up": ("Starting", features.start_up),
    "validation": ("Validation", features.validation),
    "solves": ("Whole jobs", jobs.solves),
    "formats": ("Other files", jobs.other_files),
    "upload": ("Data", features.upload),
    "training": ("Training steps", features.training),
    "metrics": ("Metrics", features.metrics),
    "exports": ("Exports", exports),
    "evaluate": ("Other points and grids", features.evaluate),
    "page": ("The page", features.page),
    "growth": ("Ten times the request", growth),
    "scaling": ("Ten times the solve", scaling),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    chosen = [PARTS[name] for name in parser.parse_args().parts or PARTS]
    for package in ("attn_pinn", "api", "worker", "store", "solver"):  # As pip does for us and for the peers.
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service, wire() as transfer:
        bench = Bench(service, transfer)
        for title, part in chosen:
            print(f"\n## {title}\n")
            part(bench)


if __name__ == "__main__":
    main()
