"""However a program was compiled and linked, its report is the same."""

import os
import random
import re
import sys

import pytest
from harness import hotheap, run
from symbols import shop

WAYS = [
    "gcc -fuse-ld=bfd",
    "gcc -fuse-ld=bfd -no-pie -gdwarf-4 -gz=zlib-gnu",
    "gcc -fuse-ld=gold -gz",
    "gcc -fuse-ld=mold -gdwarf64",
    "gcc -fuse-ld=mold -no-pie -gdwarf-3",
    "gcc -Wl,--compress-debug-sections=zstd",
    "gcc -gsplit-dwarf",
    "gcc -gsplit-dwarf -gdwarf-4",
    "gcc -flto",
    "gcc -no-pie -Wl,-z,noseparate-code,-z,max-page-size=0x200000",
    "clang -fuse-ld=lld",
    "clang -fuse-ld=lld -no-pie -gdwarf-4 -flto=thin",
    "clang -gsplit-dwarf",
]


@pytest.mark.parametrize("way", WAYS)
def test_every_build_gives_the_same_report(tmp_path, way):
    compiler, *flags = way.split()
    dump = shop.profile(shop.build(tmp_path / "shop", *flags, compiler=compiler))
    assert shop.functions(dump) == shop.INLINED
    assert shop.lines(dump) == shop.LINES


def test_split_dwarf_that_is_gone_leaves_functions_and_lines(tmp_path):
    dump = shop.profile(shop.build(tmp_path / "shop", "-gsplit-dwarf"))
    next(tmp_path.glob("*.dwo")).unlink()
    assert shop.functions(dump) == shop.SYMBOLS_ONLY
    assert shop.lines(dump)[shop.line_of("receipt")] == (300, 300)


def test_a_unit_of_unknown_type_leaves_functions(tmp_path):
    program = shop.build(tmp_path / "shop", "-gdwarf-5", compiler="clang")
    image = bytearray(program.read_bytes())
    image[shop.section(program, ".debug_info")[1] + 6] = 0x80  # DW_UT_lo_user
    program.write_bytes(image)
    assert shop.functions(shop.profile(program)) == shop.SYMBOLS_ONLY


def test_several_code_segments(tmp_path):
    program = shop.build(tmp_path / "shop", "-fPIE", "-Wl,--section-start=.text=0x900000")
    assert run("readelf", "-lW", program).stdout.count("R E") == 2
    assert shop.functions(shop.profile(program)) == shop.INLINED


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_dropped_code_lends_no_names_or_lines(tmp_path, linker):
    """Its debug information starts at address 0, and here reaches over all the real code."""
    source = tmp_path / "shop.c"
    nops = 'asm volatile(".fill 8, 1, 0x90");\n' * 900
    source.write_text(shop.SOURCE.read_text() + "void dropped(void) {\n" + nops + "}\n")
    program = shop.build(tmp_path / "shop", "-ffunction-sections", "-Wl,--gc-sections",
                         f"-fuse-ld={linker}", source=source)
    assert shop.lines(shop.profile(program)) == shop.LINES


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold",
                                   "-fcf-protection -Wl,-z,ibtplt"])
def test_plt_stubs(tmp_path, flags):
    program = shop.build(tmp_path / "shop", *flags.split())
    code = shop.instructions(program)
    call = next(text for _, _, text in code["restock"] if "malloc" in text)
    stub = int(re.search(r"File Offset: (\w+)", call)[1], 16)
    profile = shop.cpu_profile(tmp_path / "cpu", program, {stub: 3})
    assert shop.values("--value=samples", profile) == {"malloc@plt": (3, 3)}


def test_a_library_for_aarch64(tmp_path):
    (tmp_path / "a.c").write_text("void inner(void);\nint outer(void) { inner(); return 1; }\n")
    library = shop.build(tmp_path / "a.so", "--target=aarch64-linux-gnu", "-shared", "-nostdlib",
                         "-fuse-ld=lld", compiler="clang", source=tmp_path / "a.c")
    code = shop.instructions(library, "aarch64-linux-gnu-objdump")
    profile = shop.cpu_profile(tmp_path / "cpu", library,
                               {code["outer"][1][0]: 2, code["inner@plt"][3][0]: 1})
    assert shop.values("--value=samples", profile) == {"outer": (2, 2), "inner@plt": (1, 1)}
    assert re.search(r"bl +#0x\w+ <inner@plt>", hotheap("disasm", "outer", profile).stdout)


def test_vdso(tmp_path):
    with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb") as memory:
        span = next(line for line in maps if "[vdso]" in line).split()[0]
        start, end = (int(edge, 16) for edge in span.split("-"))
        (tmp_path / "vdso").write_bytes(os.pread(memory.fileno(), end - start, start))
    address = re.search(r"(\w+) \w \w*clock_gettime", run("nm", "-D", tmp_path / "vdso").stdout)[1]
    profile = shop.cpu_profile(tmp_path / "cpu", tmp_path / "vdso", {int(address, 16): 1}, "[vdso]")
    (name,) = shop.values(profile)
    assert name.endswith("clock_gettime")


def test_cpp(tmp_path):
    for compiler in "g++", "clang++":
        program = shop.build(tmp_path / compiler, compiler=compiler, source=shop.HERE / "bag.cc")
        dump = shop.profile(program)
        short = shop.values("--focus=main", dump)
        assert short["store::Bag::grow"] == (120, 120)
        assert short["(anonymous namespace)::Hidden::fill"] == (7, 7)
        assert [pair for name, pair in short.items()
                if re.fullmatch(r"main::.*::operator\(\)", name)] == [(9, 9)]
        full = shop.values("--full-names", dump)
        assert full["store::Bag<int>::grow(unsigned long)"] == (40, 40)
        assert full["store::Bag<double>::grow(unsigned long)"] == (80, 80)


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust(tmp_path, flags):
    run("rustc", "-g", "-Copt-level=1", *flags, shop.HERE / "depot.rs", "-o", tmp_path / "depot")
    rows = shop.values(shop.profile(tmp_path / "depot"))
    assert rows["depot::Shelf::reserve"][1] == rows["depot::main"][1] == 4000


def test_inlined_frames_in_libc_agree_with_llvm(tmp_path):
    """libc's debug file is large, compressed and found by build id."""
    libc = re.search(r"/\S+/libc\.so\.6", run("ldd", sys.executable).stdout)[0]
    address, offset, size = shop.section(libc, ".text")
    places = random.Random(1).sample(range(size), 600)
    profile = shop.cpu_profile(tmp_path / "cpu", libc, {offset + place: 1 for place in places})
    answers = run("llvm-symbolizer", "--obj", libc, *(hex(address + at) for at in places)).stdout
    pattern = r"([\w.-]+\.[chS]:[1-9]\d*)"
    theirs = set(re.findall(pattern, answers))
    assert len(theirs) > 500
    assert set(re.findall(pattern, "\n".join(shop.values("--by=line", profile)))) == theirs
