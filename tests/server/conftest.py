import shutil
import tempfile
from pathlib import Path

import pytest
from harness import LIBRARY, TOOL
from server.rig import PATIENT, Rig


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("HOTHEAP_TOKEN", raising=False)
    rig = Rig(tmp_path)
    yield rig
    rig.end()


@pytest.fixture
def patient(rig):
    patient = rig.patient()
    patient.tell("hoard 300")
    patient.tell("churn 700")
    return patient


@pytest.fixture
def server(rig, patient):
    return rig.serve(patient)


@pytest.fixture
def public(rig):
    """Moves the rig to a directory with copies of our programs, which any user can run."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        rig.directory = Path(name)
        rig.directory.chmod(0o755)
        for file in LIBRARY, TOOL, PATIENT:
            shutil.copy(file, name)
        yield rig.directory
