"""Our own API and the timers."""

import re

import pytest

from harness import SOURCE, dumps, hotheap, program, report, rows_by_name, run

HEADERS = sorted((SOURCE / "include/hotheap/compat/gperftools").iterdir()) + [
    SOURCE / "include/hotheap/hotheap.h", SOURCE / "include/hotheap/timer.h"]
CXX_ONLY = {"malloc_extension.h", "malloc_hook.h", "stacktrace.h"}


def by_label(profile):
    rows = rows_by_name(report("top", "--by", "label", "--focus", "^work$", profile))
    return {name.replace("\n", "\\x0a"): row["flat"] for name, row in rows.items()}


@pytest.mark.parametrize("name", ["dropin_api", "dropin_api_static", "dropin_api_both"])
def test_timers_label_both_kinds_of_sample(tmp_path, name):
    result = run(program(name), "labels", cwd=tmp_path)
    assert result.stderr.count("std dev") == 1
    first, last = dumps(tmp_path / "heap")
    assert "first part" in hotheap("info", first).stdout
    assert by_label(last) == {"outer": 3, "inner\\x0a# end": 10, "[no label]": 300,
                              "second": 3000, "moved": 10000}
    assert rows_by_name(report("top", "--label", "^sec", last))["work"]["flat"] == 3000
    times = by_label(tmp_path / "cpu.prof")
    assert times["outer"] == pytest.approx(100e6, abs=40e6)
    assert times["inner\\x0a# end"] == pytest.approx(200e6, abs=40e6)


@pytest.mark.parametrize("scenario", ["arithmetic", "life", "statistics"])
def test_known_answers(scenario):
    run(program("dropin_api"), scenario)


def test_too_many_names():
    result = run(program("dropin_api"), "names", env={"PERFTOOLS_VERBOSE": -2})
    assert result.stderr == "hotheap: timers with more than 16384 names are left out\n"


def test_the_table_on_demand_and_at_exit():
    result = run(program("dropin_scopes"))
    assert result.stdout == result.stderr
    heading, *lines = result.stdout.splitlines()
    assert heading.split() == "calls total mean std dev min max timer".split()
    rows = {line.split()[-1]: line.split()[:-1] for line in lines}
    assert {name: row[0] for name, row in rows.items()} == {
        "fail": "6", "caught?[31m": "3", "sleep": "1"}
    number, unit = rows["sleep"][1:3]
    assert float(number) * {"ms": 1, "s": 1000}[unit] >= 20
    assert rows["sleep"][3:] == [number, unit, "0", "ns", number, unit, number, unit]
    assert {line.rindex(" ") for line in lines} == {heading.rindex(" ")}


def test_compiled_out():
    result = run(program("dropin_scopes_compiled_out"))
    assert result.stdout + result.stderr == ""
    assert not re.search(" U hotheap", run("nm", program("dropin_scopes_compiled_out")).stdout)


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++98")])
def test_each_header_stands_alone(language, standard):
    headers = [path for path in HEADERS if language == "c++" or path.name not in CXX_ONLY]
    for path in headers:
        run("cc", "-x", language, f"-std={standard}", "-fsyntax-only", "-Wall", "-Wextra",
            "-Wpedantic", "-Werror", "-", input=f'#include "{path}"\n')
