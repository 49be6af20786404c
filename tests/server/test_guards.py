"""Whom hotheap serve admits, and its bounds."""

import os
from contextlib import ExitStack

import pytest
from harness import LIBRARY, TOOL, hotheap, needs_root, run, wait_until
from server.rig import NOBODY, OTHER_USER, PATIENT, Process, controlled

TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def curl(url, headers=None, wrapper=(), **user):
    words = [f"-H{name}: {value}" for name, value in (headers or {}).items()]
    return int(
        run(*wrapper, "curl", "-qso", os.devnull, "-w%{http_code}", *words, url, **user).stdout
    )


def test_a_port_alone_is_on_loopback(server):
    listening = run("ss", "-Hltn", f"sport = :{server.port}").stdout
    assert f" 127.0.0.1:{server.port} " in listening


def test_hosts_and_browsers(rig, patient):
    server = rig.serve(patient, "--allow-host", "App.internal", env={"HOTHEAP_TOKEN": TOKEN})
    browser = {"User-Agent": "Mozilla/5.0"}
    for status, headers in [
        (403, {"Host": "rebound.example"}),
        (403, {"Host": "localhost.rebound.example:80", **BEARER}),
        (403, {"Host": ""}),
        (401, {"Host": "192.0.2.1"}),
        (403, {"Origin": "http://page.example"}),
        (403, {"Origin": "null", **BEARER}),
        (403, {"Referer": "http://page.example/"}),
        (403, {"Sec-Fetch-Site": "cross-site", **browser}),
        (403, {"Sec-Fetch-Site": "same-site", **browser}),
        (403, browser),
        (401, {"X-Forwarded-For": "192.0.2.1"}),
    ]:
        assert server.request("/prof-cpu-on", headers=headers)[0] == status, headers
    assert patient.status()["cpu"] == "off"
    for headers in [
        {"Host": f"LocalHost:{server.port}"},
        {"Host": "app.internal:80"},
        {"Host": "192.0.2.1", **BEARER},
        {"Sec-Fetch-Site": "none", **browser},
        {**browser, **BEARER},
        {"X-Forwarded-For": "192.0.2.1", **BEARER},
    ]:
        assert server.request("/", headers=headers)[0] == 200, headers


@needs_root
def test_other_users_need_the_token(rig, public):
    patient = rig.start(*controlled(public / LIBRARY.name), public / PATIENT.name, **NOBODY)
    (public / "token").write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n\r\n")
    (public / "token").chmod(0o644)
    for words, with_token in ([], 401), (["--token-file", "token"], 200):
        url = rig.serve(patient, *words, tool=[public / TOOL.name], **NOBODY).url
        assert [curl(url), curl(url, **NOBODY), curl(url, **OTHER_USER)] == [200, 200, 401]
        assert curl(url, BEARER, **OTHER_USER) == with_token
        for wrong in "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}":
            assert curl(url, {"Authorization": wrong}, **OTHER_USER) == 401


@needs_root
def test_root_on_another_machine_needs_the_token(rig, patient):
    def machine():
        process = rig.keep(Process(["unshare", "--net", "sh", "-c", "echo; exec cat"])).process
        process.stdout.readline()
        return process.pid, ["nsenter", "--net", f"--target={process.pid}"]

    (_, here), (there_pid, there) = machine(), machine()
    run(*here, "ip", "link", "add", "wire", "type", "veth", "peer", "wire", "netns", there_pid)
    for number, host in enumerate([here, there], 1):
        run(
            *host,
            "ip",
            "-batch",
            "-",
            input=f"address add 192.0.2.{number}/24 dev wire\nlink set wire up\nlink set lo up\n",
        )
    for everywhere in "0.0.0.0:0", "[::]:0":
        server = rig.serve(
            patient, listen=everywhere, tool=[*here, TOOL], env={"HOTHEAP_TOKEN": TOKEN}
        )
        url = f"http://192.0.2.1:{server.port}/"
        assert [curl(url, {}, here), curl(url, {}, there), curl(url, BEARER, there)] == [
            200,
            401,
            200,
        ]
        assert curl(url, {"Host": "localhost"}, there) == 401


@pytest.mark.parametrize("text", ["", "\n", "two words", "two\nlines"])
def test_a_bad_token_is_refused(rig, patient, text):
    (rig.directory / "token").write_text(text)
    result = hotheap(
        "serve", patient.pid, "--listen", 0, "--token-file", rig.directory / "token", status=2
    )
    assert "one word" in result.stderr


def test_bounds_on_a_request(server):
    for seconds in "0", "-1", "601", "nan", "inf", "1s", "":
        assert server.request(f"/debug/pprof/profile?seconds={seconds}")[0] == 400
    assert server.request("/", "DELETE")[0] == 405
    limit = 4 << 20
    assert server.request("/pprof/symbol", "POST", b" " * limit)[0] == 200
    assert server.request("/pprof/symbol", "POST", headers={"Content-Length": limit + 1})[0] == 413
    with pytest.raises(ConnectionError):
        server.request("/pprof/symbol", "POST", iter([b" " * limit, b" "]))
    assert server.request("/", headers={"Padding": "x" * 33_000})[0] == 431


def test_connections_are_bounded(server):
    def is_answered():
        try:
            return server.get("/")
        except ConnectionError:
            return False

    with ExitStack() as idle:
        for _ in range(32):
            idle.enter_context(server.connect())
        assert not is_answered()
    wait_until(is_answered)
