import pytest

# So that the asserts of these helpers show their values too.
pytest.register_assert_rewrite("tests.support")
