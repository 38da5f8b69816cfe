import pytest

# So that the asserts of these helpers show their values too.
pytest.register_assert_rewrite(
    *(f"{__name__}.{name}" for name in ("clicks", "platform", "processes", "traffic"))
)
