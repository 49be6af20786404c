"""Real programs under real profilers: wrappers, source positions and changed builds."""

import pytest
from harness import LIBRARY, preloaded, program, report, rows_by_name

KEPT = {"core::with_new": 100000, "core::with_vector": 32768 * 8 + 24, "core::with_strdup": 50000,
        "allocate": 70000}


def last_dump(directory, name, library=LIBRARY):
    prefix = directory / name
    settings = {"HEAPPROFILE": prefix,
                "MALLOC_CONF": f"prof:true,lg_prof_sample:0,prof_final:true,prof_prefix:{prefix}"}
    preloaded(program(name), env=settings, library=library)
    return max(directory.glob(f"{name}.*.heap"))


def flats(*arguments):
    return {row["name"]: row["flat"] for row in report(*arguments)["rows"] if row["flat"]}


@pytest.mark.parametrize(
    "library, rounding", [(LIBRARY, 0), ("libtcmalloc.so.4", 0), ("libjemalloc.so.2", 0.25)]
)
def test_the_programs_own_function_is_on_top(tmp_path, library, rounding):
    dump = last_dump(tmp_path, "views_containers", library)
    assert flats("top", "--focus=^main$", dump) == pytest.approx(KEPT, rel=rounding)
    unfolded = rows_by_name(report("top", "--no-fold", dump))
    assert unfolded["core::with_vector"]["flat"] <= 32
    assert any(name.startswith("std::vector") for name in unfolded)


def test_groupings_and_patterns_for_paths(tmp_path):
    dump = last_dump(tmp_path, "views_containers")
    total = sum(KEPT.values())

    def top(*options):
        return flats("top", "--focus=^main$", dump, *options)

    assert top("--by=line")["core::with_new containers.cc:10"] == 100000
    assert top("--by=module") == top("--by=command") == {"views_containers": total}
    [(file, value)] = top("--by=file").items()
    assert file.endswith("views/containers.cc") and value == total
    assert [value for name, value in top("--by=address").items() if "with_new" in name] == [100000]
    assert top("--hide=^allocate$")["main"] == 70000
    assert top("--ignore=containers.cc") == {}
    assert top("--ignore=containers") == KEPT
    assert top("--no-inlines") == KEPT
    assert rows_by_name(report("top", dump))["core::with_new"]["line"] == 10


def test_two_builds_are_matched_by_name(tmp_path):
    before, after = last_dump(tmp_path, "views_before"), last_dump(tmp_path, "views_after")
    assert flats("diff", before, after) == {"grows": 8000, "shrinks": -1000, "added": 500}
    (tmp_path / "again").mkdir()
    assert report("diff", before, last_dump(tmp_path / "again", "views_before"))["rows"] == []


def test_leaks_finds_the_one_leak_of_a_program(tmp_path):
    settings = {"HEAPPROFILE": tmp_path / "app", "HOTHEAP_SAMPLE": "exact",
                "HEAP_PROFILE_ALLOCATION_INTERVAL": 4 << 20}
    preloaded(program("views_rounds"), env=settings)
    [leak] = [row for row in report("leaks", tmp_path / "app")["rows"] if row["flat"]]
    assert (leak["name"], leak["new"], leak["error"]) == ("leak", 4000 * 1000, 0)


def test_time_in_libraries_can_go_to_the_programs_own_function(tmp_path):
    profile = tmp_path / "cpu.prof"
    preloaded(program("views_sorter"), env={"CPUPROFILE": profile, "CPUPROFILE_FREQUENCY": 1000})
    plain, own = flats("top", profile), flats("top", "--own", profile)
    assert sum(own.values()) == sum(plain.values())
    assert own["sort_words"] > 0.9 * sum(own.values()) > 2 * plain.get("sort_words", 0)

    def insides(values):
        return [name for name in values if name.startswith(("hh_", "tc_"))]

    assert insides(flats("top", "--focus=sort_words", "--no-fold", profile))
    assert {"operator new", "operator delete"} & set(plain)
    assert not insides(flats("top", "--focus=^operator (new|delete)$", "--ignore=^_dl_", profile))
