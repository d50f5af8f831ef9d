import pytest


@pytest.fixture
def cold(example, own_resident):
    return example
