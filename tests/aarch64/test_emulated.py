"""The library on aarch64, with signed return addresses and three page sizes, under qemu-user."""

import re

import pytest
from harness import BUILD, SOURCE, dumps, hotheap, report, rows_by_name, run

COMPILERS = {"gcc": "aarch64-linux-gnu-gcc", "clang": "clang"}
PAGE_SIZES = [4096, 16384, 65536]
WALKS = re.findall(r"CASE\((\w+)\)", (SOURCE / "tests/stacks/cases.def").read_text())
CONTRACT = [
    name
    for name in re.findall(r"SCENARIO\((\w+)\)", (SOURCE / "tests/alloc/contract.c").read_text())
    if not name.endswith("plugin")  # those need a C++ compiler
]


class Emulated:
    """A cross-build, whose programs run under the emulator."""

    def __init__(self, compiler, *targets):
        tree = BUILD / "aarch64" / compiler
        self.bin, self.library = tree / "bin", tree / "hotheap/lib/libhotheap.so"
        run("cmake", "-S", SOURCE / "tests/aarch64/cross", "-B", tree, "-G", "Ninja",
            "--toolchain", SOURCE / "tools/aarch64.cmake", "-DHOTHEAP_WERROR=ON",
            f"-DCMAKE_C_COMPILER={COMPILERS[compiler]}")
        built = run("ninja", "-C", tree, *targets, timeout=280, status=None)
        assert built.returncode == 0, built.stdout

    def run(self, name, *words, page_size=4096, options=(), **variables):
        # With SVE, the emulator's memcpy faults in the loader's memory when pages are large.
        cpu = "max,pauth-impdef=on" + (",sve=off" if page_size > 4096 else "")
        settings = [word for item in variables.items() for word in ["-E", "%s=%s" % item]]
        return run("qemu-aarch64", "-cpu", cpu, "-L", "/usr/aarch64-linux-gnu", "-p", page_size,
                   *options, *settings, self.bin / name, *words)

    def preloaded(self, *words, **options):
        return self.run(*words, LD_PRELOAD=self.library, **options)


@pytest.fixture(scope="module")
def gcc():
    return Emulated("gcc", "hotheap_shared", "walk_test", "vector_frame", "stack_table_test",
                    "stacks_workload", "alloc_contract", "alloc_model", "heap_known", "server",
                    "lazy_calls")


@pytest.fixture(scope="module")
def clang():
    return Emulated("clang", "walk_test", "vector_frame")


@pytest.fixture(params=COMPILERS)
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("case", WALKS)
def test_the_walker(either, case):
    either.run("walk_test", case)


def test_a_frame_as_large_as_the_vectors(either):
    either.run("vector_frame")


def test_the_table_on_several_threads(gcc):
    gcc.run("stack_table_test")


@pytest.mark.parametrize("page_size", PAGE_SIZES)
@pytest.mark.parametrize("scenario", CONTRACT)
def test_the_allocator(gcc, scenario, page_size):
    gcc.preloaded("alloc_contract", scenario, page_size=page_size)


@pytest.mark.parametrize("page_size", PAGE_SIZES)
def test_the_allocators_model_on_several_threads(gcc, page_size):
    gcc.run("alloc_model", page_size=page_size)


def test_memory_calls_start_on_a_page(gcc, tmp_path):
    """The emulator lets a start inside one of its large pages pass, but a kernel would not."""
    trace = gcc.preloaded("alloc_contract", "realloc_keeps_contents", page_size=65536,
                          options=["-strace"], HEAPPROFILE=tmp_path / "heap").stderr
    calls = re.findall(r"\b(munmap|madvise|mprotect|mremap|mincore)\((\w+),", trace)
    assert {name for name, _ in calls} >= {"munmap", "madvise", "mremap"}
    assert [call for call in calls if int(call[1], 0) % 65536] == []


@pytest.mark.parametrize("page_size", PAGE_SIZES)
def test_both_profilers_at_once(gcc, page_size, tmp_path):
    gcc.preloaded("stacks_workload", "plugins", gcc.bin, page_size=page_size,
                  HEAPPROFILE=tmp_path / "heap", CPUPROFILE=tmp_path / "cpu")
    heap = rows_by_name(report("top", dumps(tmp_path / "heap")[-1]))
    assert heap["in_small_plugin"]["cum"] == heap["in_large_plugin"]["cum"] == 1000
    cpu = rows_by_name(report("top", "--value", "samples", tmp_path / "cpu"))
    assert cpu["main"]["cum"] >= cpu["burn_and_leak"]["cum"] >= 7


@pytest.mark.parametrize("page_size", PAGE_SIZES)
def test_the_diff_of_two_dumps_shows_the_leak(gcc, page_size, tmp_path):
    gcc.preloaded("server", 0.5, page_size=page_size, HEAPPROFILE=tmp_path / "heap",
                  HEAP_PROFILE_TIME_INTERVAL="50ms")
    first, *_, last = dumps(tmp_path / "heap")
    assert "open_session" in rows_by_name(report("diff", first, last))
    assert "open_session" in hotheap("graph", "-o", "-", "--format=dot", "--base", first,
                                     last).stdout


def test_stacks_go_on_beyond_the_lazy_binder(gcc, tmp_path):
    gcc.preloaded("lazy_calls", LD_BIND_NOT=1, CPUPROFILE=tmp_path / "cpu")
    rows = rows_by_name(report("top", "--value", "samples", tmp_path / "cpu"))
    caller = rows["call_libc"]
    assert rows["main"]["cum"] > caller["cum"] / 2 > caller["flat"]


def test_a_small_program_gets_exact_numbers(gcc, tmp_path):
    gcc.preloaded("heap_known", "small", HEAPPROFILE=tmp_path / "heap")
    rows = rows_by_name(report("top", dumps(tmp_path / "heap")[-1]))
    assert rows["keeps"]["flat"] == 301500 and rows["resizes"]["flat"] == 500001
