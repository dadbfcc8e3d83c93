import pytest
from click.testing import CliRunner

import attn_pinn
from attn_pinn.cli import main


@pytest.fixture(scope="session")
def small_spec():
    return {
        "name": "Small vortices",
        "problem": {"case": "taylor_green", "duration": 0.5},
        "training": {"tolerance": 1e-2},
        "output": {"nx": 17, "ny": 13, "nt": 3},
    }


@pytest.fixture(scope="session")
def endless_spec():
    training = {"optimizer": "adam", "layers": 2, "width": 8, "steps": 10**7, "collocation_points": 64}
    return {
        "problem": {"case": "cavity"},
        "training": training | {"compile": False},
        "output": {"nx": 9, "ny": 9},
    }


@pytest.fixture(scope="session")
def solved(small_spec):
    return attn_pinn.solve(small_spec, progress=False)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, **variables):
        result = CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
