import re
import signal

import pytest
from harness import LIBRARY, SOURCE, preloaded, program, run

PROGRAMS = {
    "alloc_contract": "contract.c",
    "alloc_contract_cxx": "contract.cc",
    "alloc_replaced_new": "replaced_new.cc",
}
SCENARIOS = [
    (name, scenario)
    for name, source in PROGRAMS.items()
    for scenario in re.findall(r"SCENARIO\((\w+)\)", (SOURCE / "tests/alloc" / source).read_text())
]
PLUGIN = program("liballoc_plugin.so")


@pytest.mark.parametrize("name, scenario", SCENARIOS)
def test_the_scenario_holds_on_glibc(name, scenario):
    run(program(name), scenario, PLUGIN)


@pytest.mark.parametrize("name, scenario", SCENARIOS)
def test_the_scenario_holds_on_hotheap(name, scenario, profiling):
    preloaded(program(name), scenario, PLUGIN, env=profiling)


def test_every_entry_point_is_exported_and_only_libc_is_needed():
    names = set(
        """malloc free calloc realloc aligned_alloc memalign posix_memalign valloc pvalloc
        malloc_usable_size cfree free_sized free_aligned_sized reallocarray malloc_size mallopt
        mallinfo mallinfo2 malloc_stats malloc_trim malloc_info __posix_memalign""".split()
    )
    names |= {"__libc_" + n for n in "malloc free calloc realloc memalign valloc pvalloc".split()}
    nothrow, aligned = "RKSt9nothrow_t", "St11align_val_t"
    tails = ["", nothrow, aligned, aligned + nothrow]
    names |= {f"_Zn{kind}m{tail}" for kind in "wa" for tail in tails}
    names |= {f"_Zd{kind}Pv{tail}" for kind in "la" for tail in [*tails, "m", "m" + aligned]}
    exported = run("nm", "-D", "--defined-only", "--just-symbols", LIBRARY).stdout.split()
    assert names - set(exported) == set()
    assert [name for name in exported if name.startswith(("hh_", "_Unwind"))] == []
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", LIBRARY).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def test_thread_local_data_is_a_few_words():
    header = re.search(r"TLS +(?:\S+ +){4}(\S+)", run("readelf", "-lW", LIBRARY).stdout)
    assert int(header[1], 16) <= 128


@pytest.mark.parametrize(
    "fault, sizes",
    [
        ("twice", [24, 5000, 100000, 1000000, 50000000]),
        ("twice_around_another", [24, 5000, 1000000]),
        ("twice_far_apart", [24, 5000]),
        ("interior", [48, 1000, 5000, 1000000]),
        ("interior_resized", [48, 1000000]),
        ("stack_address", [0]),
        ("wild_address", [0]),
    ],
)
def test_misuse_stops_the_program_with_a_message(fault, sizes, profiling, tmp_path):
    for size in sizes:
        result = preloaded(
            program("alloc_misuse"),
            fault,
            size,
            env=profiling,
            status=-signal.SIGABRT,
            cwd=tmp_path,
        )
        assert re.search(r"hotheap: (double free of|invalid pointer) 0x", result.stderr)
