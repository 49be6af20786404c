"""Runs the actor under both profilers, and reads what they wrote."""

import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import LIBRARY, dumps, program, report, rows_by_name, run

ACTOR = program("actor")
ACTOR_FAILED = 99
FOREVER = 10**15


class Stage:
    """A directory for profiles, and the variables that fill it."""

    def __init__(self, directory, sample):
        directory.mkdir()
        self.directory = directory
        self.heap = directory / "app"
        self.cpu = directory / "app.prof"
        self.env = {
            "LD_PRELOAD": LIBRARY,
            "HEAPPROFILE": self.heap,
            "CPUPROFILE": self.cpu,
            "CPUPROFILE_FREQUENCY": 4000,
            "HOTHEAP_SAMPLE": sample,
        }

    def environment(self, changes):
        merged = {**self.env, **changes}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run(self, *command, env=None, **options):
        options.setdefault("cwd", self.directory.parent)
        return run(*command, env=self.environment(env or {}), **options)

    def act(self, script, status=0, actor=ACTOR, **env):
        return self.run(actor, *shlex.split(script), env=env, status=status)

    def run_as_alone(self, *command, **env):
        """Asserts that output and status are those of a run without the library."""
        alone = run(*command, status=None, cwd=self.directory.parent)
        assert alone.returncode != ACTOR_FAILED, alone.stderr
        result = self.run(*command, env=env, status=alone.returncode)
        assert result.stdout == alone.stdout
        assert complaints(result) == alone.stderr.splitlines()
        return result

    def act_as_alone(self, script, **env):
        return self.run_as_alone(ACTOR, *shlex.split(script), **env)

    @contextlib.contextmanager
    def start(self, script, stderr=subprocess.DEVNULL, **env):
        """Yields the running actor once it has reached the step `wait`."""
        with subprocess.Popen(
            [ACTOR, *shlex.split(script)],
            env={**os.environ, **self.environment(env)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        ) as process:
            try:
                while (line := process.stdout.readline()) != "waiting\n":
                    assert line
                yield process
            finally:
                process.kill()

    def names(self):
        return sorted(path.name for path in self.directory.iterdir())

    def dumps(self):
        return dumps(self.heap)

    def assert_all_whole(self):
        assert self.dumps() and self.cpu.exists()
        assert all(is_whole(path) for path in self.directory.glob("app*"))

    def assert_profiled(self, *steps, suffix=""):
        """The last dump and the CPU profile show exactly these of `work` and `more`."""
        assert heap_work(dumps(f"{self.heap}{suffix}")[-1]) == set(steps)
        assert cpu_work(f"{self.cpu}{suffix}") == set(steps)


def functions(path, *options):
    assert is_whole(path)
    return rows_by_name(report("top", *options, path))


WORK = {"work": ("first_work", 1000), "more": ("second_work", 2000)}


def heap_work(path):
    rows = functions(path)
    found = {step for step, (name, _) in WORK.items() if name in rows}
    assert all(rows[WORK[step][0]]["flat"] == WORK[step][1] for step in found)
    return found


def cpu_work(path):
    rows = functions(path)
    return {step for step, (name, _) in WORK.items() if name in rows}


def is_whole(path):
    with open(path, "rb") as file:
        return file.read().endswith(b"# end\n")


def comment(path, key):
    with open(path, "rb") as file:
        return re.search(rb"# %s: (.*)\n" % key.encode(), file.read())[1].decode()


def pids(result):
    return re.findall(r"^pid (\d+)$", result.stdout, re.MULTILINE)


def complaints(result):
    """The lines on standard error that are not gperftools' usual ones."""
    usual = ("Starting tracking", "Dumping heap", "PROFILE: ", "Using signal")
    # Where perf events are forbidden, a high frequency is remarked on.
    return [
        line
        for line in result.stderr.splitlines()
        if not line.startswith(usual) and "perf event" not in line
    ]


def finish(process):
    """Lets an actor that is at `wait` go on to its end."""
    process.communicate("\n", timeout=60)
    return process.returncode


@contextlib.contextmanager
def serving(command, **options):
    """Runs a server, and leaves none of its processes behind."""
    with subprocess.Popen(command, start_new_session=True, **options) as server:
        try:
            yield server
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)


@contextlib.contextmanager
def shared_directory():
    """A directory like /tmp, which other users can reach."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o1777)
        yield Path(name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
