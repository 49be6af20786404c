"""The allocators and profilers that a program can be run on."""

import argparse
import ctypes.util
import dataclasses
import enum
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.bench import Bench
from runner.measure import BenchError, Command, Word

TARGETS = ["hotheap_shared", "bench_glibc_share"]
GLIBC, OFF, ON = "glibc", "hotheap-off", "hotheap-on"
BOTH_PROFILERS = {"HEAPPROFILE": "{scratch}/heap", "CPUPROFILE": "{scratch}/cpu"}


class Kind(enum.Enum):
    PLAIN_PEER = enum.auto()
    SAMPLING_PEER = enum.auto()
    EXACT_PEER = enum.auto()
    HOTHEAP = enum.auto()


@dataclass(frozen=True)
class Contender:
    name: str
    kind: Kind
    env: Mapping[str, Word] = dataclasses.field(default_factory=dict)
    wrapper: Sequence[Word] = ()

    def runs(self, command: Command) -> Command:
        return dataclasses.replace(
            command, words=[*self.wrapper, *command.words], env={**command.env, **self.env}
        )


def comma_separated(text: str) -> list[str]:
    return text.split(",")


def peer_option(text: str) -> Contender:
    name, _, path = text.partition("=")
    if not name or not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=PATH of a library")
    return Contender(name, Kind.PLAIN_PEER, {"LD_PRELOAD": Path(path).resolve()})


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer", type=peer_option, action="append", default=[],
                        metavar="NAME=PATH", help="add an allocator, or replace one of that name")
    parser.add_argument("--contenders", type=comma_separated, metavar="A,B",
                        help="run only these, each --peer, and glibc as the base")


def hotheap(bench: Bench, name: str, **env: str) -> Contender:
    return Contender(name, Kind.HOTHEAP, {"LD_PRELOAD": bench.library, **env})


def packaged(bench: Bench, library: str, package: str,
             *variants: tuple[str, Kind, Mapping[str, str]]) -> list[Contender]:
    soname = ctypes.util.find_library(library)
    if not soname:
        print(f"leaving out lib{library}: install {package}", file=sys.stderr)
        return []
    bench.uses(package)
    return [Contender(name, kind, {"LD_PRELOAD": soname, **env}) for name, kind, env in variants]


def usual(bench: Bench) -> list[Contender]:
    return [
        Contender(GLIBC, Kind.PLAIN_PEER),
        *packaged(bench, "tcmalloc_minimal", "libtcmalloc-minimal4",
                  ("tcmalloc", Kind.PLAIN_PEER, {})),
        *packaged(bench, "tcmalloc", "libgoogle-perftools4",
                  ("tcmalloc-sampling", Kind.SAMPLING_PEER,
                   {"TCMALLOC_SAMPLE_PARAMETER": "524288"})),
        *packaged(bench, "jemalloc", "libjemalloc2",
                  ("jemalloc", Kind.PLAIN_PEER, {}),
                  ("jemalloc-sampling", Kind.SAMPLING_PEER, {"MALLOC_CONF": "prof:true"})),
        *packaged(bench, "mimalloc", "libmimalloc2.0", ("mimalloc", Kind.PLAIN_PEER, {})),
        *bench.options.peer,
        hotheap(bench, OFF),
        hotheap(bench, ON, **BOTH_PROFILERS),
    ]


def gperftools_exact(bench: Bench) -> list[Contender]:
    return packaged(bench, "tcmalloc", "libgoogle-perftools4",
                    ("gperftools-exact", Kind.EXACT_PEER, {"HEAPPROFILE": "{scratch}/heap"}))


def select(wanted: Sequence[str] | None, known: Collection[str]) -> list[str]:
    """The known names that are wanted, or all of them."""
    if unknown := set(wanted or ()) - set(known):
        raise BenchError(f"unknown: {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    return [name for name in known if not wanted or name in wanted]


def check(bench: Bench, contender: Contender) -> None:
    """Refuses a preloaded library that leaves the work to glibc, or ignores its settings."""
    probe = bench.measure(contender.runs(Command([bench.program("bench_glibc_share")])))
    if "LD_PRELOAD" in contender.env and probe.figure("share") > 0.5:
        raise BenchError(f"{contender.name} does not serve malloc\n{probe.stderr}")
    if contender.kind is Kind.SAMPLING_PEER and probe.stderr:
        raise BenchError(f"{contender.name} does not sample\n{probe.stderr}")


def choose(bench: Bench, candidates: Sequence[Contender],
           only_if_named: Collection[str] = ()) -> list[Contender]:
    """The candidates that the options ask for, each checked."""
    by_name = {contender.name: contender for contender in candidates}
    wanted = bench.options.contenders or [name for name in by_name if name not in only_if_named]
    always = [GLIBC, *(peer.name for peer in bench.options.peer)]
    chosen = [by_name[name] for name in select([*always, *wanted], by_name)]
    for contender in chosen:
        check(bench, contender)
    return chosen


def compare_on(contenders: Sequence[Contender], command: Command) -> dict[str, Command]:
    return {contender.name: contender.runs(command) for contender in contenders}
