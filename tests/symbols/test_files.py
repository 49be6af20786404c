"""The right file is found wherever it is, and a wrong one is never used."""

import http.server
import lzma
import os
import random
import re
import shutil
import threading

import pytest
from harness import hotheap, run
from symbols import shop


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The program, and another build whose code has the same size but other places."""
    directory = tmp_path_factory.mktemp("builds")
    return (shop.build(directory / "first", "-fuse-ld=lld"),
            shop.build(directory / "second", "-fuse-ld=lld", "-O1"))


@pytest.fixture
def program(tmp_path, builds):
    return place(builds[0], tmp_path / "my app" / "shop")


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, target) and target


def split_off(program, debug):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug)
    run("strip", program)


def by_build_id(root, program):
    number = shop.build_id(program)
    return root / ".build-id" / number[:2] / f"{number[2:]}.debug"


def without_build_ids(dump):
    """As gperftools writes it."""
    dump.write_text(re.sub(r"(?m)^.* \(@\w+\) \w+\n", "", dump.read_text()))
    return dump


def unnamed(*arguments):
    """Self values by offset."""
    return {int(found[1], 16): flat for name, (flat, _) in shop.values(*arguments).items()
            if flat and (found := re.match(r"shop\+(0x[0-9a-f]+)", name))}


def assert_only_offsets(*arguments):
    assert not shop.values(*arguments).keys() & shop.INLINED.keys()
    assert sorted(unnamed("--by=address", *arguments).values()) == [150, 300, 600]


@pytest.mark.parametrize("flag", ["-pie", "-no-pie", "-fuse-ld=lld"])
def test_stripped_functions_are_named_by_their_start(tmp_path, flag):
    program = shop.build(tmp_path / "shop", "-rdynamic", flag)
    code = shop.instructions(program)["take_order"]
    run("strip", program)
    dump = shop.profile(program)
    assert shop.functions(dump) == {"restock": (150, 150), "main": (0, 1050)}
    start = code[0][0]
    assert unnamed(dump) == {start: 900}
    returns = [after[0] - 1 for before, after in zip(code, code[1:]) if "call" in before[2]]
    assert unnamed("--by=address", "--ignore=restock", dump) == dict(zip(returns, [600, 300]))
    assert hotheap("disasm", f"{start:#x}$", dump).stdout.count("<malloc@plt>") == 2
    assert "is stripped" in shop.notes(dump)


def test_without_unwind_tables_each_address_stands_alone(program):
    dump = shop.profile(program)
    run("strip", "--remove-section=.eh_frame", program)
    assert sorted(unnamed(dump).values()) == [150, 300, 600]


def test_a_bad_unwind_entry_costs_only_its_own_functions(program):
    dump = shop.profile(program)
    start = shop.instructions(program)["take_order"][0][0]
    run("strip", program)
    _, offset, _ = shop.section(program, ".eh_frame")
    image = bytearray(program.read_bytes())
    second = offset + 4 + int.from_bytes(image[offset:offset + 4], "little")  # that of _start
    image[second + 4:second + 8] = b"\xff\xff\xff\x7f"  # where its common part is
    program.write_bytes(image)
    assert unnamed(dump)[start] == 900


def test_symbol_table_alone(program):
    run("strip", "--strip-debug", program)
    assert shop.functions(shop.profile(program)) == shop.SYMBOLS_ONLY


def test_symbol_table_embedded_in_a_stripped_file(tmp_path, program):
    table = tmp_path / "table"
    split_off(program, table)
    run("strip", "--strip-debug", table)
    table.write_bytes(lzma.compress(table.read_bytes()))
    run("objcopy", f"--add-section=.gnu_debugdata={table}", program)
    assert shop.functions(shop.profile(program)) == shop.SYMBOLS_ONLY


def test_unstripped_copy_as_binary(program, builds):
    run("strip", program)
    dump = shop.profile(program)
    assert_only_offsets(dump)
    assert shop.functions(builds[0], dump) == shop.INLINED
    assert shop.functions(builds[0], without_build_ids(dump)) == shop.INLINED


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debug_link(program, builds, folder):
    debug = program.parent / folder / "shop.dbg"
    split_off(program, debug)
    run("objcopy", f"--add-gnu-debuglink={debug}", program)
    dump = shop.profile(program)
    assert shop.lines(dump) == shop.LINES
    run("objcopy", "--only-keep-debug", builds[1], debug)
    assert_only_offsets(dump)


def test_debug_link_is_checked_by_checksum_without_a_build_id(tmp_path):
    program, debug = shop.build(tmp_path / "shop", "-Wl,--build-id=none"), tmp_path / "shop.dbg"
    split_off(program, debug)
    run("objcopy", f"--add-gnu-debuglink={debug}", program)
    dump = shop.profile(program)
    assert shop.functions(dump) == shop.INLINED
    debug.write_bytes(debug.read_bytes() + b"x")
    assert_only_offsets(dump)


def test_build_id_directory_serves_even_after_the_program_is_gone(tmp_path, program):
    split_off(program, by_build_id(tmp_path / "debug", program))
    dump = shop.profile(program)
    assert shop.lines("--debug-dir", tmp_path / "debug", dump) == shop.LINES
    program.unlink()
    assert shop.lines("--debug-dir", tmp_path / "debug", dump) == shop.LINES


def test_sysroot_with_a_debug_file_that_dwz_has_shrunk(tmp_path):
    root, program = tmp_path / "root", shop.build(tmp_path / "shop", "-gdwarf-4")
    shared = root / "usr/lib/debug/.dwz/shops.debug"
    shared.parent.mkdir(parents=True)
    twin = place(program, tmp_path / "twin")
    run("dwz", "-m", shared, "-M", "/usr/lib/debug/.dwz/shops.debug", program, twin)
    split_off(program, by_build_id(root / "usr/lib/debug", program))
    dump = shop.profile(program)
    place(program, root / program.relative_to("/"))
    program.unlink()
    assert shop.functions("--sysroot", root, dump) == shop.INLINED


def test_rebuilt_program_is_reported_and_gives_no_names(program, builds):
    dump = shop.profile(program)
    place(builds[1], program)
    assert_only_offsets(dump)
    said = shop.notes(dump)
    assert str(program) in said and all(shop.build_id(build) in said for build in builds)
    assert shop.functions(builds[0], dump) == shop.INLINED


def test_wrong_binary_is_reported_and_the_right_file_used(program, builds):
    dump = shop.profile(program)
    assert shop.lines(builds[1], dump) == shop.LINES
    assert f"{builds[1]} is not the build that was profiled" in shop.notes(builds[1], dump)


def test_rebuilt_program_without_a_build_id_in_the_profile(program, builds):
    dump = without_build_ids(shop.profile(program))
    assert shop.functions(dump) == shop.INLINED and shop.notes(dump) == ""
    os.utime(dump, (0, 0))
    assert "newer than the profile" in shop.notes(dump)
    place(builds[1], program)
    assert_only_offsets(dump)
    assert "no calls where the stacks have them" in shop.notes(dump)
    shop.build(program, "-Wl,--section-start=.text=0x900000,-z,max-page-size=0x10000")
    assert_only_offsets(dump)


def test_an_export_made_without_the_program_is_named_later(tmp_path, program):
    dump, exported = shop.profile(program), tmp_path / "shop.pb.gz"
    program.rename(tmp_path / "shop")
    hotheap("export", "-o", exported, dump)
    assert_only_offsets(exported)
    assert shop.notes(exported).count("was not found") == 1
    assert shop.functions(tmp_path / "shop", exported) == shop.INLINED
    assert "was not found" not in shop.notes(tmp_path / "shop", exported)


@pytest.mark.parametrize("kind", ["program", "library"])
def test_an_export_of_stripped_code_keeps_its_functions_and_is_named_later(tmp_path, kind):
    code = program = shop.build(tmp_path / "shop", *["-shared", "-fPIC"] * (kind == "library"))
    if kind == "library":
        program = tmp_path / "host"
        run("gcc", code, "-o", program)
    original, exported = place(code, tmp_path / "kept" / "shop"), tmp_path / "shop.pb.gz"
    start = shop.instructions(code)["take_order"][0][0]
    run("strip", code)
    hotheap("export", "-o", exported, shop.profile(program))
    code.unlink()
    assert unnamed(exported)[start] == 900
    assert shop.functions("--debug-dir", original.parent, exported) == shop.INLINED


def test_missing_files_share_one_line(tmp_path):
    starts = range(0x1000, 0x6000, 0x1000)
    dump = tmp_path / "a.heap"
    dump.write_text(
        "heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @"
        + "".join(f" {start + 9:#x}" for start in starts)
        + "\nMAPPED_LIBRARIES:\n"
        + "".join(f"{start:x}-{start + 99:x} r-xp 0 00:00 0 /gone/{start:x}\n" for start in starts)
    )
    [note] = shop.notes(dump).splitlines()
    assert "/gone/1000, /gone/2000, /gone/3000 and 2 more were not found" in note


def test_moved_program(tmp_path, program):
    dump = shop.profile(program)
    program.rename(tmp_path / "shop")
    assert_only_offsets(dump)
    assert f"{program} was not found" in shop.notes(dump)
    assert shop.functions(tmp_path / "shop", dump) == shop.INLINED
    assert shop.functions("--debug-dir", tmp_path, dump) == shop.INLINED
    os.mkfifo(program)
    assert_only_offsets(dump)


def test_unloaded_library_keeps_its_names(tmp_path):
    library = shop.build(tmp_path / "libshop.so", "-shared", "-fPIC")
    other = shop.build(tmp_path / "libother.so", "-shared", "-fPIC", "-Drestock=refill")
    (tmp_path / "host.c").write_text("""
        #include <dlfcn.h>
        int main(int count, char **words) {
            for (int i = 1; i < count; i += 2) {
                void *library = dlopen(words[i], RTLD_NOW);
                ((void (*)(int))dlsym(library, words[i + 1]))(i);
                dlclose(library);
            }
        }""")
    host = shop.build(tmp_path / "host", source=tmp_path / "host.c")
    rows = shop.values(shop.profile(host, library, "restock", other, "refill"))
    assert (rows["restock"], rows["refill"]) == ((100, 100), (200, 200))


def test_debuginfod_is_asked_only_when_configured(tmp_path, program):
    served, asked = tmp_path / "served", []
    entry = served / "buildid" / shop.build_id(program)
    split_off(program, entry / "debuginfo")
    dump = shop.profile(program)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=served)

        def log_request(self, *_):
            asked.append(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        env = {"DEBUGINFOD_URLS": "", "DEBUGINFOD_CACHE_PATH": tmp_path / "cache",
               "no_proxy": "127.0.0.1"}
        assert shop.functions(dump, env=env) == {} and not asked
        env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        assert shop.functions(dump, env=env) == shop.INLINED
        server.shutdown()
    assert f"/buildid/{entry.name}/debuginfo" in asked


def test_damaged_files_never_crash(tmp_path, program):
    dump = shop.profile(program)
    dump.write_text(re.sub(r"(?m)^\w+-\w+ .*\.so.*\n", "", dump.read_text()))
    whole, draw = program.read_bytes(), random.Random(1)
    for trial in range(int(os.environ.get("HOTHEAP_DAMAGE_TRIALS", 30))):
        image = bytearray(whole[:draw.randrange(len(whole))] if trial % 10 == 0 else whole)
        for _ in range(30):
            image[draw.randrange(len(image))] = draw.randrange(256)
        program.write_bytes(image)
        assert "1.03 KiB" in hotheap("disasm", "--no-fold", dump).stdout
