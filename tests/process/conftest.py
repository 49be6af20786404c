import pytest

pytest.register_assert_rewrite("harness", "process.stage")

from process.stage import Stage  # noqa: E402


@pytest.fixture(params=["auto", "exact"])
def stage(request, tmp_path):
    return Stage(tmp_path / "out", request.param)


@pytest.fixture
def plain_stage(tmp_path):
    """For what does not depend on the sampling mode."""
    return Stage(tmp_path / "out", "auto")
