import gc

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import providers

from harness.forking import forked_tools
from harness.ir import SEARCH
from harness.plugins import search_only_once
from harness.warm import stand_ins

pytest.register_assert_rewrite("harness.mlir", "harness.oracle")
# IR consists of many small objects, so by default Python would collect garbage far too often.
gc.set_threshold(1_000_000, 1000)
search_only_once()
# Hypothesis would parse all our source to find constants worth trying, but we draw only seeds.
providers.is_local_module_file = lambda path: False

# Seeded and quick by default. LOOPXFORM_EXAMPLES=5000 explores further, from a fresh seed.
settings.register_profile(
    "loopxform",
    max_examples=SEARCH or 4,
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


@pytest.fixture(scope="session", autouse=True)
def run_forked():
    with forked_tools() as run_tool:
        yield run_tool


def pytest_collection_finish():
    """Exclude the objects that the imports created from garbage collection, as they never die."""
    gc.freeze()


def pytest_runtest_logfinish():
    """Collect a test's IR once it is all garbage. During the test, most of it would survive."""
    gc.collect(0)
