import gc

import pytest
from hypothesis import HealthCheck, Phase, settings

from harness.ir import SEARCH
from harness.warm import stand_ins

pytest.register_assert_rewrite("harness.mlir", "harness.oracle")
# IR consists of many small objects, so by default Python would collect garbage far too often.
gc.set_threshold(50_000)

# Seeded and quick by default. LOOPXFORM_EXAMPLES=5000 explores further, from a fresh seed.
settings.register_profile(
    "loopxform",
    max_examples=SEARCH or 6,
    derandomize=not SEARCH,
    # A program is generated from one seed, and shrinking a seed does not shrink the program.
    phases=[Phase.generate],
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("loopxform")


@pytest.fixture(scope="session")
def warm_commands():
    with stand_ins() as folder:
        yield folder


def pytest_collection_finish():
    """Exclude the objects that the imports created from garbage collection, as they never die."""
    gc.freeze()
