import gymnasium
import pytest

SAMPLE = "parsegym/SampleShort-v0"


@pytest.fixture
def sample_task():
    """The id of a task that needs no real corpus."""
    gymnasium.register(
        SAMPLE,
        entry_point="parsegym.envs:ParseEnv",
        vector_entry_point="parsegym.envs:ParseVectorEnv",
        kwargs=gymnasium.spec("parsegym/EWTShort-v0").kwargs | {"task": "sample"},
    )
    yield SAMPLE
    del gymnasium.registry[SAMPLE]
