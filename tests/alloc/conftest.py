import pytest


@pytest.fixture(params=["off", "auto", "exact"])
def profiling(request, tmp_path):
    """The variables for no profiler, or for both at a high frequency."""
    if request.param == "off":
        return {}
    return {
        "HEAPPROFILE": tmp_path / "heap",
        "CPUPROFILE": tmp_path / "cpu",
        "CPUPROFILE_FREQUENCY": 4000,
        "HOTHEAP_SAMPLE": request.param,
    }
