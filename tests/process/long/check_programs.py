"""Large programs do under both profilers what they do alone. See docs/reference/safety.md."""

import functools
import os
import re
import shutil
import signal
import subprocess
import tempfile
import xml.etree.ElementTree as xml
from pathlib import Path

import pytest

from harness import DEBIAN_PYTHON, LIBRARY, run, wait_until
from process.stage import Stage, free_port, functions, is_whole, serving
from process.test_programs import nginx

HERE = Path(__file__).parent
POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"))


def cpython_outcomes(suite, env):
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory, "report.xml")
        # A job in the background would otherwise inherit ignored signals.
        command = ["env", "--default-signal", DEBIAN_PYTHON, "-m", "test", "--junit-xml", report]
        run(*command, suite, env={"PYTHONMALLOC": "malloc", **env}, status=None, timeout=1800)
        return {
            case.get("name"): [
                (part.tag, part.get("message")) if part.tag in ("failure", "error") else part.tag
                for part in case
                if not part.tag.startswith("system-")
            ]
            for case in xml.parse(report).iter("testcase")
        }


@functools.cache
def cpython_alone(suite):
    return cpython_outcomes(suite, {})


@pytest.mark.parametrize(
    "suite",
    ["threading", "signal", "subprocess", "os", "ctypes", "faulthandler", "multiprocessing_fork"],
)
def test_cpython(stage, suite):
    alone = cpython_alone(f"test_{suite}")
    profiled = cpython_outcomes(f"test_{suite}", stage.environment({"HOTHEAP_KEEP": 1}))
    print(f"{suite}: {len(alone)} tests, {sum(not notes for notes in alone.values())} passed alone")
    stage.assert_all_whole()
    shutil.rmtree(stage.directory)
    assert profiled == alone


@pytest.mark.parametrize("ending, status", [("exit", 3), ("signal", 128 + signal.SIGTERM)])
def test_java(stage, ending, status):
    assert stage.run_as_alone("java", HERE / "Workload.java", ending).returncode == status
    stage.assert_all_whole()


@pytest.mark.parametrize(
    "ending, status", [("exit", 3), ("panic", 101), ("overflow", -signal.SIGABRT)]
)
def test_rust(stage, tmp_path, ending, status):
    run("rustc", "-g", "-o", tmp_path / "workload", HERE / "workload.rs")
    # Newer versions put the thread's number in their messages.
    script = f"ulimit -c 0; exec ./workload {ending} 2> >(tr -d 0-9 >&2)"
    result = stage.run_as_alone("bash", "-c", script, PERFTOOLS_VERBOSE=-2, CPUPROFILE=None)
    assert result.returncode == status
    result = stage.run(tmp_path / "workload", ending, status=status)
    assert any("workload::fill" in name for name in functions(stage.cpu))
    assert any("workload::fill" in name for name in functions(stage.dumps()[-1]))


@pytest.mark.parametrize("ending, status", [("c-exit", 3), ("signal", -signal.SIGTERM)])
def test_cgo(stage, tmp_path, ending, status):
    run("go", "build", "-o", tmp_path / "workload", HERE / "workload.go", timeout=600)
    assert stage.run_as_alone(tmp_path / "workload", ending).returncode == status
    assert "fill_in_c" in functions(stage.cpu)
    assert "fill_in_c" in functions(stage.dumps()[-1], "--value", "alloc_space")


def test_nginx_under_ab_with_a_reload(stage):
    with nginx(stage) as (server, port):
        load = ["ab", "-q", "-n", "30000", "-c", "16", f"http://127.0.0.1:{port}/page"]
        with subprocess.Popen(load, stdout=subprocess.PIPE, text=True) as client:
            wait_until(lambda: list(stage.directory.glob("app_*.0004.heap")))
            server.send_signal(signal.SIGHUP)
            summary = client.communicate(timeout=300)[0]
        assert re.search(r"Complete requests: +30000\nFailed requests: +0\n", summary)
    workers = sorted(stage.directory.glob("app.prof_*"), key=lambda path: path.stat().st_size)
    assert len(workers) == 4 and "ngx_http_process_request" in functions(workers[-1])


@pytest.mark.parametrize("sample", ["auto", "exact"])
def test_postgresql_under_pgbench(sample):
    # It refuses to run as root.
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        stage = Stage(home / "out", sample)
        home.chmod(0o777)
        stage.directory.chmod(0o777)
        env = {"LD_PRELOAD": shutil.copy(LIBRARY, home), "HEAP_PROFILE_TIME_INTERVAL": 1}
        stage.run(POSTGRES / "initdb", "-NU", "me", "data", env=env, **user)
        port = str(free_port())
        address = ["-h", "127.0.0.1", "-p", port]
        client = [*address, "-U", "me", "postgres"]
        command = [POSTGRES / "postgres", "-FD", "data", "-k", home, *address]
        with open(home / "log", "w") as log, serving(
            command, env=stage.environment(env), cwd=home, stderr=log, **user
        ) as server:
            wait_until(lambda: "ready to accept" in (home / "log").read_text())
            run(POSTGRES / "pgbench", "-i", *client)
            for load in (["-t", 1000], ["-t", 25, "--connect"]):
                summary = run(POSTGRES / "pgbench", "-n", "-c", 4, *load, *client).stdout
                assert f"processed: {4 * load[1]}/{4 * load[1]}" in summary
            balance = "select sum(abalance) from pgbench_accounts"
            query = f"select count(*), sum(delta) = ({balance}) from pgbench_history"
            assert run(POSTGRES / "psql", "-Atc", query, *client).stdout == "4100|t\n"
            server.terminate()
            assert server.wait(60) == 0
        logged = (home / "log").read_text().splitlines()
        assert not [line for line in logged if re.search("ERROR|PANIC|WARNING|Failed", line)]
        backends = list(stage.directory.glob("app.prof_*"))
        assert len(backends) > 100 and all(map(is_whole, backends))
        assert "PostgresMain" in functions(max(backends, key=lambda path: path.stat().st_size))
