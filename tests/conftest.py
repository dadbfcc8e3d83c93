"""Fixtures for the service. Tests that need PostgreSQL and Redis start their own, given TEST_POSTGRES_BIN."""

import os
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from attn_pinn.api.app import create_app
from attn_pinn.solver.runtime.host import FIELDS, RESULT_FILES
from attn_pinn.store import leases, schema
from attn_pinn.store.database import Store
from attn_pinn.store.settings import Settings
from attn_pinn.store.workers import Worker
from benchmarks import cluster


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases") and "database_url" in metafunc.fixturenames:
        metafunc.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


def pytest_sessionfinish(session):
    """Where the servers are at hand, as in CI, a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("TEST_POSTGRES_BIN") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTEST_POSTGRES_BIN is set, so no test may be skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test reaches the service or the data of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ATTN_PINN_")]:
            patch.delenv(name)
        patch.setenv("ATTN_PINN_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def postgres():
    if not (programs := os.environ.get("TEST_POSTGRES_BIN")):
        pytest.skip("needs redis-server, and TEST_POSTGRES_BIN set to the folder that holds initdb")
    with cluster.postgres(Path(programs), durable=False) as server:
        yield server


@pytest.fixture
def database_url(request):
    """None, for SQLite; a test marked `both_databases` also runs on PostgreSQL."""
    if getattr(request, "param", "sqlite") == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return None


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(data_dir=tmp_path / "data", database_url=database_url)


@pytest.fixture
def store(settings, request, monkeypatch):
    if "disk" not in request.fixturenames:  # A whole reserve for each test would write gigabytes.
        monkeypatch.setattr("attn_pinn.store.reserve.RESERVE_MIB", 1)
        monkeypatch.setattr("attn_pinn.store.reserve.MARGIN_MIB", 1)
    with closing(Store(settings)) as store:
        schema.migrate(store)
        yield store


@pytest.fixture
def client(store):
    """The API in this process, without a worker."""
    with TestClient(create_app(store), "http://localhost", client=("127.0.0.1", 50000)) as client:
        yield client


@pytest.fixture
def result(tmp_path):
    """Writes stand-ins for a run's files into a folder, with fields of so many MiB."""

    def write(mib=1, folder=tmp_path / "result"):
        folder.mkdir(exist_ok=True)
        for name in RESULT_FILES:
            (folder / name).write_bytes(os.urandom(mib * 2**20) if name == FIELDS else b"{}")
        return folder

    return write


@pytest.fixture
def worker():
    """A worker's identity, for claiming jobs by hand."""
    return Worker("worker", "host", "machine", ["cpu"], [0, 1, 2, 3])


@pytest.fixture
def finish_job(store, worker, tmp_path):
    """Store the result files in a folder, or stand-ins for them, as the result of a queued job."""

    def finish(job_id, folder=None, summary=None):
        if folder is None:
            folder = tmp_path
            for name in RESULT_FILES:
                (folder / name).write_text("{}")
        lease = leases.claim(store, job_id, worker)
        leases.finish(
            store, lease, "succeeded", paths=[folder / name for name in RESULT_FILES], summary=summary
        )

    return finish


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`attn-pinn serve` in a process of its own: `.url`, `.client`, `.submit` and `.wait`."""
    with cluster.Service(tmp_path_factory.mktemp("server")) as service:
        yield service
