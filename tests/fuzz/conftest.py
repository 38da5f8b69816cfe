import os

import pytest
from hypothesis import HealthCheck, Phase, settings


@pytest.fixture
def effort():
    """Settings for so many examples. DOWNRIVER_FUZZ=50 makes them 50 times more, and random."""
    times = int(os.environ.get("DOWNRIVER_FUZZ", "1"))
    return lambda examples: settings(
        max_examples=examples * times,
        derandomize=times == 1,
        # Each example changes the store, so a failure need not happen twice.
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
