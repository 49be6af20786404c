"""list and disasm."""

import os
import re

import pytest
from harness import hotheap
from symbols import shop


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return shop.build(tmp_path_factory.mktemp("annotate") / "shop")


@pytest.fixture(scope="module")
def dump(program):
    return shop.profile(program)


def valued_rows(*arguments):
    """The self, children, share and remaining text of each row that has a value."""
    rows = hotheap(*arguments).stdout.splitlines()
    return [tuple(cell.strip() for cell in (row[:10], row[11:21], row[22:28], row[30:]))
            for row in rows if re.match(r"[ \d.\w]{20}[Bs] .{5}%", row)]


def numbered(comment):
    number = shop.line_of(comment)
    return f"{number}  {shop.SOURCE.read_text().splitlines()[number - 1]}"


def test_list_gives_each_line_its_value(dump):
    assert valued_rows("list", "take_order", dump) == [
        ("", "600 B", "66.7%", numbered("in take_order")),
        ("300 B", "300 B", "33.3%", numbered("receipt")),
    ]
    text = hotheap("list", "take_order", dump).stdout
    assert "take_order: 300 B self, 900 B with children (85.7%)" in text
    assert "static void take_order(size_t size)" in text and "restock" not in text


def test_list_of_inlined_and_recursive_functions(dump):
    assert valued_rows("list", "wrap|stock", dump) == [
        ("600 B", "600 B", "100.0%", numbered("in wrap_item")),
        ("", "100 B", "66.7%", numbered("deeper")),
        ("150 B", "150 B", "100.0%", numbered("shelf")),
    ]


def test_list_of_a_change(program, dump):
    text = hotheap("list", "take_order", "--base", dump, shop.profile(program, 2, name="2")).stdout
    assert re.search(r"\+300 B +\+300 B +" + re.escape(numbered("receipt")), text)


def test_without_a_pattern_the_largest_come_first(dump):
    text = hotheap("list", "-n2", dump).stdout
    assert re.findall(r"(?m)^(\w+): .* self", text) == ["wrap_item", "take_order"]
    assert "more. Use -n 0" in text


def test_bad_patterns(dump):
    assert "no function that matches 'nosuch'" in hotheap("list", "nosuch", dump, status=1).stderr
    assert "regular expression" in hotheap("disasm", "a(", dump, status=2).stderr


def test_source_that_moved_changed_or_came_from_windows(tmp_path):
    source = tmp_path / "src" / "shop.c"
    source.parent.mkdir()
    text = shop.SOURCE.read_bytes().replace(b"receipt", b"\x1b[2J")
    source.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n").replace(b"    ", b"\t"))
    dump = shop.profile(shop.build(tmp_path / "shop", source=source))
    row = f"{shop.line_of('receipt')}          kept = malloc(300); // \\x1b[2J"
    assert valued_rows("list", "take_order", dump)[1][3] == row

    os.utime(source, (2**32, 2**32))
    assert "newer than the binary" in hotheap("list", "take_order", dump).stdout
    moved = source.parent.rename(tmp_path / "else where")
    assert "not found" in hotheap("list", "take_order", dump).stdout
    assert valued_rows("list", "take_order", dump)[1][::3] == ("300 B", row.split()[0])
    assert valued_rows("list", "take_order", "--source-dir", moved, dump)[1][3] == row


def test_disasm_charges_the_calls(dump):
    rows = valued_rows("disasm", "take_order", dump)
    assert [row[:3] for row in rows] == [("600 B", "600 B", "66.7%"), ("300 B", "300 B", "33.3%")]
    assert all(row[3].endswith("<malloc@plt>") for row in rows)
    text = hotheap("disasm", "wrap_item", dump).stdout
    assert "inlined into take_order" in text and text.count("<malloc@plt>") == 1
    assert f"shop.c:{shop.line_of('in wrap_item')}  kept = malloc(size);" in text


def test_disasm_gives_each_instruction_its_share(tmp_path, program):
    first, second = shop.instructions(program)["restock"][1:3]
    profile = shop.cpu_profile(tmp_path / "cpu", program, {first[0]: 3, second[0]: 1})
    assert [(row[0], row[2], int(row[3].split(":")[0], 16))
            for row in valued_rows("disasm", "restock", profile)] == [
        ("30.0 ms", "75.0%", first[1]), ("10.0 ms", "25.0%", second[1])]


def test_disasm_keeps_its_step_over_instructions_that_it_cannot_decode(tmp_path):
    (tmp_path / "wide.s").write_text("""
        .globl wide
        wide: vpcmpeqb 0x20(%rdi,%rsi), %ymm16, %k0
        kmovd %k0, %eax
        vpternlogd $0xde, 0x1234(%rax), %ymm17, %ymm18
        vptestnmb %ymm18, %ymm18, %k1
        kortestd %k0, %k1
        vpdpbusd 8(%rip), %zmm1, %zmm2
        ret""" + "\n")
    library = shop.build(tmp_path / "wide.so", "--target=x86_64-linux-gnu", "-shared", "-nostdlib",
                         "-fuse-ld=lld", compiler="clang", source=tmp_path / "wide.s")
    code = shop.instructions(library, "x86_64-linux-gnu-objdump")["wide"]
    text = hotheap("disasm", shop.cpu_profile(tmp_path / "cpu", library, {code[0][0]: 1})).stdout
    assert re.findall(r" (\w+):  ", text) == [f"{address:x}" for _, address, _ in code]


def test_a_profile_with_names_alone_says_what_it_lacks(tmp_path):
    (tmp_path / "folded").write_text("main;operator[] 5\n")
    assert "no line information" in hotheap("list", "operator[]", tmp_path / "folded").stdout
    assert "no file for this code" in hotheap("disasm", "main", tmp_path / "folded").stdout
