from contextlib import closing

import pytest

from tests.support.platform import Platform


@pytest.fixture
def other(postgres, migrated_template):
    """A second installation, to compare with `platform`."""
    with (
        postgres.database(template=migrated_template) as name,
        closing(Platform(postgres.url(name))) as other,
    ):
        yield other
