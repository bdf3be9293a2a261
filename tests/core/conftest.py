import pytest

import sikt
from sikt.paths import SAMPLES


@pytest.fixture(scope="session")
def sample():
    return sikt.read_log(SAMPLES / "class.csv")


@pytest.fixture(scope="session", params=["default", "paper"])
def model(request):
    return sikt.load_model(request.param)


@pytest.fixture(scope="session")
def scored(sample):
    return sikt.load_model().score(sample)
