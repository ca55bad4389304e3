import gc

import pytest
from hypothesis import HealthCheck, Phase, settings

from harness.ir import SEARCH
from harness.warm import stand_ins

pytest.register_assert_rewrite("harness.mlir", "harness.oracle")
# IR is made of many small objects, among which Python would collect far too often.
gc.set_threshold(50_000)

# Seeded and quick by default. LOOPXFORM_EXAMPLES=5000 explores further, from a fresh seed.
settings.register_profile(
    "loopxform",
    max_examples=SEARCH or 12,
    derandomize=not SEARCH,
    # A program comes from one seed, which there is no use in shrinking.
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
    """What the imports made lives to the end, so the collector need not search it."""
    gc.freeze()
