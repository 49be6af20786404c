"""The installed tree, the packages, and the ways to build against them."""

import os
import re
import shlex
import tarfile

import pytest

from harness import BUILD, SOURCE, dumps, hotheap, report, rows_by_name, run

# It names no symbol of the library, so a linker left to itself would drop that.
PROGRAM = """
#include <string.h>
char *volatile kept;
int main(void) { kept = strdup("eleven long"); return 0; }
"""
CONSUMER = """
cmake_minimum_required(VERSION 3.22)
project(consumer C)
include(CTest)
{}
add_link_options(LINKER:--as-needed)
foreach(library hotheap static cpu)
  add_executable(with_${{library}} main.c)
  target_link_libraries(with_${{library}} hotheap::${{library}})
endforeach()
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory, timeout=240)
    return directory


@pytest.fixture(scope="module")
def prefix(packages):
    """An installed tree, in a place that the build has never heard of."""
    (tarball,) = packages.glob("*.tar.gz")
    with tarfile.open(tarball) as archive:
        archive.extractall(packages)
    return (packages / tarball.name.removesuffix(".tar.gz")).rename(packages / "moved here")


def assert_heap_is_profiled(program, directory, **env):
    run(program, env={"HEAPPROFILE": directory / program.name, **env})
    (dump,) = dumps(directory / program.name)
    assert rows_by_name(report("top", dump))["main"]["cum"] == len("eleven long") + 1


def assert_consumer_works(directory, lines, *options):
    (directory / "main.c").write_text(PROGRAM)
    (directory / "CMakeLists.txt").write_text(CONSUMER.format(lines))
    build = directory / "build"
    run("cmake", "-S", directory, "-B", build, "-G", "Ninja", *options)
    run("cmake", "--build", build, timeout=240)
    assert_heap_is_profiled(build / "with_hotheap", directory)
    assert_heap_is_profiled(build / "with_static", directory)
    assert "libhotheap" not in run("ldd", build / "with_static").stdout
    run(build / "with_cpu", env={"CPUPROFILE": directory / "cpu.prof"})
    assert report("top", directory / "cpu.prof")["unit"] == "nanoseconds"


def test_main_job_from_a_moved_tree(prefix, tmp_path):
    tool = prefix / "bin/hotheap"
    script = f"grep -m1 libhotheap /proc/$$/maps; exec {BUILD}/bin/leaky-server 0.1"
    result = run(tool, "run", "--heap", "heap", "sh", "-c", script, cwd=tmp_path)
    assert str(prefix) in result.stdout
    assert "open_session" in run(tool, "top", "heap", cwd=tmp_path).stdout


def test_find_package(prefix, tmp_path):
    lines = """find_package(hotheap 0.1 REQUIRED)
               add_executable(with_collector main.c)
               target_link_libraries(with_collector hotheap::collector)"""
    assert_consumer_works(tmp_path, lines, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_fetch_content_needs_no_other_library(tmp_path):
    lines = f"""include(FetchContent)
                FetchContent_Declare(hotheap SOURCE_DIR "{SOURCE}")
                FetchContent_MakeAvailable(hotheap)"""
    assert_consumer_works(tmp_path, lines, "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")


def test_pkg_config(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix)  # pkg-config cannot quote a space
    (tmp_path / "main.c").write_text(PROGRAM)
    (directory,) = (tmp_path / "link").glob("lib*/pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", "hotheap", env={"PKG_CONFIG_PATH": directory})
    run("cc", "-Wl,--as-needed", "main.c", *shlex.split(flags.stdout), cwd=tmp_path)
    assert_heap_is_profiled(tmp_path / "a.out", tmp_path, LD_LIBRARY_PATH=directory.parent)


def test_debian_packages_depend_on_what_they_need(packages):
    def dependencies(name):
        (package,) = packages.glob(f"{name}_*.deb")
        field = run("dpkg-deb", "--field", package, "Depends").stdout
        return {item.split()[0] for item in field.split(",")}

    assert dependencies("libhotheap0") == {"libc6"}
    assert dependencies("libhotheap-dev") == {"libhotheap0"}
    assert {"libhotheap0", "libc6", "libmicrohttpd12"} < dependencies("hotheap")
    assert any(name.startswith("libcapstone") for name in dependencies("hotheap"))
    assert len(list(packages.glob("*.deb"))) == 3


def test_debian_packages_state_their_size(packages):
    for package in packages.glob("*.deb"):
        stated = int(run("dpkg-deb", "--field", package, "Installed-Size").stdout)
        rows = [row.split() for row in run("dpkg-deb", "--contents", package).stdout.splitlines()]
        assert {row[1] for row in rows} == {"root/root"}
        # A directory may count as a block.
        assert 0 <= stated - sum(int(row[2]) for row in rows) // 1024 <= 4 * len(rows)


def test_no_file_can_clash_with_another_package(prefix):
    files = [str(path.relative_to(prefix)) for path in prefix.rglob("*") if not path.is_dir()]
    assert [name for name in files if "hotheap" not in name] == []


@pytest.mark.parametrize("name", ["libhotheap.so", "libhotheap_cpu.so"])
def test_libraries_are_versioned_and_hide_their_insides(prefix, name):
    (library,) = prefix.glob(f"lib*/{name}")
    assert f"[{name}.0]" in run("readelf", "-d", library).stdout
    exported = run("nm", "-D", "--defined-only", "--format=just-symbols", library).stdout.split()
    assert exported
    assert [symbol for symbol in exported if symbol.startswith(("hh_", "_Unwind"))] == []


def test_the_archive_hides_its_insides(prefix):
    (archive,) = prefix.glob("lib*/libhotheap.a")
    exported = run("nm", "-g", "--defined-only", "--format=just-symbols", archive).stdout.split()
    assert "malloc" in exported
    assert [symbol for symbol in exported if symbol.startswith("hh_")] == []


def test_every_command_has_a_man_page(prefix):
    listing = hotheap("--help").stdout.partition("Commands:")[2].partition("\n\n")[0]
    commands = {line.split()[0] for line in listing.strip().splitlines()}
    pages = prefix / "share/man/man1"
    assert {page.stem for page in pages.iterdir()} == {"hotheap", *map("hotheap-{}".format,
                                                                       commands)}
    text = (pages / "hotheap-run.1").read_text()
    assert re.search(r"^hotheap-run \\- Run a command", text, re.M)
    assert r"\-\-exact" in text
    description = (pages / "hotheap-record.1").read_text().partition(".SH OPTIONS")[0]
    assert "frequency" not in description


COMPLETERS = {
    "bash": 'source "$0/share/bash-completion/completions/hotheap"; COMP_WORDS=("$@"); '
            'COMP_CWORD=$(($# - 1)); _hotheap hotheap; printf "%s\\n" "${COMPREPLY[@]}"',
    "zsh": '_describe() { print -l -- ${(M)${${(P)2}%%:*}:#$PREFIX*} }; words=("$@"); CURRENT=$#; '
           'PREFIX=$words[-1]; file=$0/share/zsh/vendor-completions/_hotheap; () { source $file }',
}


@pytest.mark.parametrize("shell", COMPLETERS)
@pytest.mark.parametrize("line, completion", [("gra", "graph"), ("run --ex", "--exact")])
def test_completion(prefix, shell, line, completion):
    result = run(shell, "-c", COMPLETERS[shell], prefix, "hotheap", *line.split(),
                 env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"})
    assert result.stdout.split() == [completion]
