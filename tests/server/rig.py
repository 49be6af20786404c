"""A process under control, and a server in front of it."""

import http.client
import os
import re
import socket
import subprocess
from pathlib import Path

from harness import LIBRARY, TOOL, hotheap, program, report, rows_by_name, wait_until

PATIENT = program("patient")
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
OTHER_USER = {"user": 12345, "group": 12345, "extra_groups": []}


def self_values(*arguments, **options):
    rows = rows_by_name(report("top", *arguments, **options))
    return {name: row["flat"] for name, row in rows.items() if row["flat"]}


class Process:
    def __init__(self, command, env=None, **options):
        added = {name: str(value) for name, value in (env or {}).items()}
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env={**os.environ, **added},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def end(self):
        self.process.kill()
        with self.process:
            pass


class Patient(Process):
    def __init__(self, command, env, cwd, **options):
        super().__init__(command, env, cwd=cwd, **options)
        self.cwd = cwd
        self.pid = int(self.process.stdout.readline())

    def send(self, command):
        print(command, file=self.process.stdin, flush=True)

    def tell(self, command):
        self.send(command)
        return int(self.process.stdout.readline())

    def ctl(self, *words, **options):
        return hotheap("ctl", self.pid, *words, cwd=self.cwd, **options)

    def status(self, action="status"):
        return dict(line.split(": ", 1) for line in self.ctl(action).stdout.splitlines())

    def heap(self, *options):
        dump = self.ctl("dump", "-o", "-", text=False).stdout
        return self_values(*options, "-", input=dump, text=False)

    def await_samples(self):
        wait_until(lambda: int(self.status()["cpu-samples"]) >= 5)

    def socket_name(self):
        sockets = Path("/proc/net/unix")
        return wait_until(lambda: re.search(rf"@(hotheap/{self.pid}/\w+)", sockets.read_text()))[1]

    def connect(self, request=b""):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(30)
        client.connect("\0" + self.socket_name())
        client.sendall(request)
        return client


def controlled(library=LIBRARY, **settings):
    """The words that run a program under control, with every allocation recorded."""
    settings = {"HOTHEAP_CONTROL": 1, "HOTHEAP_SAMPLE": "exact", **settings}
    return ["env", f"LD_PRELOAD={library}", *(f"{key}={value}" for key, value in settings.items())]


class Client:
    """Talks to the server that a process has announced."""

    def __init__(self, process):
        self.process = process
        line = process.stderr.readline()
        found = re.search(r"serving process \d+ on (http://\[?(.*?)]?:(\d+))$", line)
        assert found, line
        self.url, self.host, self.port = found[1], found[2], int(found[3])

    def connect(self):
        return socket.create_connection((self.host, self.port), timeout=30)

    def request(self, path, method="GET", body=None, headers=None):
        connection = http.client.HTTPConnection(self.host, self.port, timeout=30)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def get(self, path, **options):
        status, body = self.request(path, **options)
        assert status == 200, body
        return body

    def values(self, path, *options):
        return self_values(*options, "-", input=self.get(path), text=False)


class Rig:
    """Starts processes in one directory, and ends them."""

    def __init__(self, directory):
        self.directory = directory
        self.started = []

    def keep(self, process):
        self.started.append(process)
        return process

    def start(self, *command, env=None, **options):
        return self.keep(Patient(command, env, self.directory, **options))

    def patient(self, **settings):
        return self.start(*controlled(**settings), PATIENT)

    def serve(self, patient, *words, listen="0", tool=(TOOL,), **options):
        command = [*tool, "serve", patient.pid, "--listen", listen, *words]
        return Client(self.keep(Process(command, cwd=self.directory, **options)).process)

    def end(self):
        for process in reversed(self.started):
            process.end()
