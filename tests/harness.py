"""Finds the build and runs programs as a user would."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("HOTHEAP_BUILD", SOURCE / "build")).resolve()
TOOL = Path(os.environ.get("HOTHEAP_TOOL", BUILD / "bin" / "hotheap"))
LIBRARY = BUILD / "lib" / "libhotheap.so"
CPU_LIBRARY = BUILD / "lib" / "libhotheap_cpu.so"
DEBIAN_PYTHON = "/usr/bin/python3"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")


def program(name):
    """The path of a program or library built from tests/."""
    return BUILD / "tests" / "bin" / name


def run(*command, env=None, status=0, timeout=60, text=True, **options):
    """Runs a command with `env` added, and asserts its exit status unless that is None."""
    added = {name: str(value) for name, value in (env or {}).items()}
    result = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **added},
        capture_output=True,
        text=text,
        timeout=timeout,
        **options,
    )
    assert status is None or result.returncode == status, (result.returncode, result.stderr)
    return result


def wait_until(condition):
    """Polls `condition`, and returns its first true result."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result


def preloaded(*command, env=None, library=LIBRARY, **options):
    return run(*command, env={"LD_PRELOAD": library, **(env or {})}, **options)


def hotheap(*arguments, **options):
    return run(TOOL, *arguments, **options)


def report(command, *arguments, **options):
    """The JSON of top, diff or leaks."""
    return json.loads(hotheap(command, "--json", *arguments, **options).stdout)


def rows_by_name(parsed):
    return {row["name"]: row for row in parsed["rows"]}


def dumps(prefix):
    """The numbered dumps of a prefix, in order."""
    prefix = Path(prefix)
    return sorted(prefix.parent.glob(prefix.name + ".[0-9]*.heap*"))
