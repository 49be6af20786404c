"""Reports that read from a URL or a running process."""

import re
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import hotheap
from server.rig import self_values
from symbols.test_tui import terminal  # noqa: F401


@contextmanager
def web_site(answer):
    """Serves answer(path, token) = (status, headers, body), and lists the tokens that it saw."""
    tokens = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            tokens.append(self.headers["Authorization"])
            status, headers, body = answer(self.path, tokens[-1])
            self.send_response(status)
            for header in {"Content-Length": len(body), **headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}", tokens
        finally:
            site.shutdown()


def test_urls_are_profiles(rig, patient, server):
    for path in "/pprof/heap", "/debug/pprof/heap":
        assert self_values(server.url + path)["hoard"] == 300_000
    first = patient.ctl("dump").stdout.strip()
    patient.tell("hoard 4")
    assert self_values("--base", first, f"{server.url}/pprof/heap") == {"hoard": 4000}
    text = hotheap("pprof", "--text", "--show_bytes", f"localhost:{server.port}/pprof/heap").stdout
    assert re.search(r"(?m)^ *304000 .* hoard$", text)
    patient.tell("spin")
    assert self_values(f"{server.url}?seconds=0.3")["burn"] > 0


def test_the_token_comes_from_the_environment(rig, patient):
    server = rig.serve(patient, env={"HOTHEAP_TOKEN": "secret"})
    assert server.request("/", headers={"Via": "proxy"})[0] == 401

    def proxy(path, token):
        headers = {"Via": "proxy", **({"Authorization": token} if token else {})}
        status, body = server.request(path, headers=headers)
        return status, {"WWW-Authenticate": "Bearer", "Content-Type": "text/plain"}, body

    with web_site(proxy) as (url, _):
        url += "/debug/pprof/heap"
        assert re.search("401: .* token.*HOTHEAP_TOKEN", hotheap("top", url, status=1).stderr)
        hotheap("top", url, env={"HOTHEAP_TOKEN": "wrong"}, status=1)
        assert self_values(url, env={"HOTHEAP_TOKEN": "secret\r\n"})["hoard"] == 300_000


def test_the_token_goes_only_where_it_is_asked_for(rig):
    challenge = 401, {"WWW-Authenticate": "Bearer"}, b""
    token = {"HOTHEAP_TOKEN": "secret"}

    def store(path, _):
        return challenge if path == "/locked" else (200, {}, b"main;work 5\n")

    def gate(path, token):
        return (302, {"Location": store_url + path}, b"") if token else challenge

    with web_site(store) as (store_url, seen), web_site(gate) as (gate_url, _):
        assert self_values(f"{store_url}/open", env=token) == {"work": 5}
        assert self_values(f"{gate_url}/open", env=token) == {"work": 5}
        hotheap("top", f"{gate_url}/locked", env=token, status=1)
    assert set(seen) == {None}


def test_failed_downloads_name_the_cause(rig):
    answers = {
        "/cut": (200, {"Content-Length": 100}, b"main;work 5\n"),
        "/huge": (200, {"Content-Length": 1 << 40}, b""),
        "/loop": (302, {"Location": "/loop"}, b""),
        "/file": (302, {"Location": f"file://{rig.directory}/profile"}, b""),
        "/gone": (404, {"Content-Type": "text/plain"}, b"\x1b[2Jit has moved\nmore"),
    }
    causes = ["88 bytes", "limit of 4 GiB", "redirects", '"file"', "404: .*it has moved$"]
    with web_site(lambda path, _: answers[path]) as (url, _):
        for path, cause in zip(answers, causes):
            message = hotheap("top", url.replace("//", "//me:hush@") + path, status=1).stderr
            assert re.search(f"{url}{path}: .*{cause}", message)
            assert "hush" not in message and "\x1b" not in message
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        assert "connect" in hotheap("top", url, status=1).stderr


def test_tui_follows_a_process(terminal, patient):  # noqa: F811
    terminal.start("--pid", patient.pid, "--interval", 0.05, "--value", "inuse_objects")
    terminal.wait(f"process {patient.pid}", "; live", r"^300 .* hoard")
    patient.tell("hoard 100")
    terminal.wait(r"^400 .* hoard")
    terminal.press("d")
    terminal.wait(gone="hoard")
    patient.tell("hoard 25")
    terminal.wait(r"^\+25 .* hoard")
    terminal.press("d", "p")
    terminal.wait("; paused", r"^425 .* hoard")
    patient.tell("hoard 75")
    terminal.press("p")
    terminal.wait(r"^500 .* hoard")
    patient.ctl("heap-off")
    terminal.wait("the heap profiler is off", r"^500 .* hoard")
    patient.ctl("heap-on")
    patient.tell("hoard 60")
    terminal.press("p")
    terminal.wait("; live", r"^60 .* hoard")
    patient.send("quit")
    patient.process.wait(30)
    terminal.wait(f"process {patient.pid}: it ", r"^60 .* hoard")
    terminal.press("a")
    terminal.wait(r"^60 .*malloc\(BLOCK_SIZE\)")
    terminal.press("q", "q")
    terminal.wait("status 0")
