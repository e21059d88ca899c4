import os

import pytest
from hypothesis import HealthCheck, settings

from gamebots_server import ONE_THREAD

os.environ.update(ONE_THREAD)  # before NumPy loads

from server_support import RunningServer, Wire

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def away_from_the_users_bots(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith("GAMEBOTS_") and name != "GAMEBOTS_CACHE"
        ]:
            patch.delenv(name)
        patch.setenv("GAMEBOTS_HOME", str(tmp_path_factory.mktemp("default-home")))
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by many tests, so each uses bot names of its own."""
    with RunningServer(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    """For a test that stops or disturbs its server."""
    with RunningServer(tmp_path / "home") as running:
        yield running


@pytest.fixture
def wire(server):
    with Wire(server.address) as connection:
        yield connection
