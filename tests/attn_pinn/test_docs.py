"""The examples in docs/using.md and examples/ run, on a small budget."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import attn_pinn
from attn_pinn import specs

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(path.name for path in (ROOT / "examples").iterdir() if path.suffix in (".json", ".yaml"))


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / "using.md").read_text(), re.M | re.S)


@pytest.fixture(autouse=True)
def small(monkeypatch, tmp_path, server):
    """A folder with the examples, a server, and two steps for each run."""

    def settle(spec, upload):
        run = spec.get("spec", spec)
        run["training"] = run.get("training", {}) | {"steps": 2}
        run["output"] = run.get("output", {}) | {"nx": 21, "ny": 11}
        return specs.with_datasets(spec, upload)

    for module in ("client", "local_host"):
        monkeypatch.setattr(f"attn_pinn.{module}.with_datasets", settle)
    monkeypatch.setenv("ATTN_PINN_URL", server.url)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def test_the_commands(command):
    job = ""
    for line in "".join(blocks("sh")).splitlines():
        keeps, arguments = re.fullmatch(r"(job=\$\()?attn-pinn (.*?)\)?", line).groups()
        output = command(*shlex.split(arguments.replace("$job", job))).stdout
        job = output.strip() if keeps else job
    assert {"fine.png", "paraview.zip", "served", "u.csv"} <= {path.name for path in Path("out").iterdir()}


def test_the_python():
    script = Path("script.py")
    script.write_text("\n".join(blocks("python")))
    assert len(runpy.run_path(str(script))["sweep"].table()) == 2


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example(name):
    assert attn_pinn.solve(Path("examples", name), progress=False).fields().u.notnull().any()
