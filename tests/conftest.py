import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("PARSEGYM_TEST_DATA")
    if not folder:
        pytest.skip("PARSEGYM_TEST_DATA does not name the folder of real corpora")
    return Path(folder)
