"""Profiles of known.c, made by the real peers."""

import pytest

from formats.samples import KNOWN
from harness import preloaded


@pytest.fixture(scope="session")
def peers(tmp_path_factory):
    """A directory with old.0001.heap and new.0001.heap, cpu.prof and jemalloc.heap."""
    directory = tmp_path_factory.mktemp("peers")
    for name, count in ("old", 500), ("new", 2000):
        preloaded(KNOWN, count, library="libtcmalloc.so.4", env={"HEAPPROFILE": directory / name})
    preloaded(KNOWN, 1, 0.1, library="libprofiler.so.0", env={"CPUPROFILE": directory / "cpu.prof"})
    options = "prof:true,prof_final:true,prof_accum:true,lg_prof_sample:14,prof_prefix:j"
    preloaded(KNOWN, library="libjemalloc.so.2", env={"MALLOC_CONF": options}, cwd=directory)
    next(directory.glob("j.*.heap")).rename(directory / "jemalloc.heap")
    return directory
