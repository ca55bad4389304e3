import gc
import os

import pytest
from hypothesis import HealthCheck, Phase, settings

pytest.register_assert_rewrite("native", "oracle")
# IR is made of many small objects, among which Python would collect far too often.
gc.set_threshold(50_000)

# Seeded and quick by default. LOOPXFORM_EXAMPLES=5000 explores further, from a fresh seed.
_examples = os.environ.get("LOOPXFORM_EXAMPLES")
settings.register_profile(
    "loopxform",
    max_examples=int(_examples or 12),
    derandomize=not _examples,
    # A program comes from one seed, which there is no use in shrinking.
    phases=[Phase.generate],
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("loopxform")
