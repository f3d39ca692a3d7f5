import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real images; tests that need it skip where it is absent."""
    folder = Path(os.environ.get("PHI_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real images at {folder}: set PHI_TEST_DATA")
    return folder.resolve()


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that HTTP clients would have waited between requests. They do not wait."""
    waited = []
    clock = SimpleNamespace(sleep=waited.append, monotonic=lambda: sum(waited))
    for module in ("web", "skyserver"):
        monkeypatch.setattr(f"phi_core.sdss.{module}.time", clock)
    return waited


@pytest.fixture(scope="session")
def mock_survey(tmp_path_factory):
    """A folder with `sdss`, `targets.csv` and `truth.csv`: four galaxies in one small field, in r and g."""
    from tests.pipeline.stages import run_until

    out = tmp_path_factory.mktemp("mock_survey")
    run_until("simulate", out, simulate={"galaxies": 4}, extra_bands=["g"])
    return out / "mock"
