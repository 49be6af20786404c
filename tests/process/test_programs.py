"""Real programs do under both profilers what they do alone. The slow ones are in long/."""

import contextlib
import http.client
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import wait_until
from process.stage import free_port, is_whole, serving

BASH = r"""
trap 'echo usr1' USR1
trap -p
(trap 'echo subshell' EXIT; exit 3); echo $?
yes | head -1; echo "${PIPESTATUS[@]}"
sleep 60 & kill -PIPE $!; wait $!; echo $?
kill -USR1 $$
echo "$(sh -c 'echo captured >&2' 2>&1)"
diff <(seq 3) <(seq 2)
exec 3>&1 2>/dev/null
exec sh -c 'echo replaced >&3; exit 7'
"""

GIT = r"""
set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=a,EMAIL=a@localhost,DATE='@0 +0000'}
cd "$(mktemp -d -p .)"
git init -q -b main one
seq 20000 > one/numbers
git -C one add .
git -C one commit -qm first
git -C one -c pack.threads=2 repack -qad
git clone -q --no-local one two
git -C two grep --threads=2 -c 77
git -C two log --stat
"""

PERL = r"""
use threads; use POSIX;
$| = 1;
print join(",", map { $SIG{$_} // "default" } qw(INT TERM PROF SEGV)), "\n";
sub fill { my %table = map { $_, "x" x $_ } 1..2000; scalar %table }
print $_->join, "\n" for map { threads->create(\&fill) } 1..2;
$SIG{ALRM} = sub { print "alarm\n" }; kill ALRM => $$;
if (my $child = fork) { waitpid $child, 0; print $? & 127, "\n" } else { kill TERM => $$; sleep 60 }
$0 = "renamed " x 20;
print `echo out; echo err >&2`, system("exit 3") >> 8, "\n";
POSIX::_exit(4);
"""

NODE = r"""
const { Worker } = require("worker_threads");
console.log(require("child_process").execSync("echo child 2>&1").toString());
process.title = "renamed";
try { (function down() { down(); })(); } catch (error) { console.log(error.name); }
const code = "require('worker_threads').parentPort.postMessage(Buffer.alloc(1 << 20).length)";
new Worker(code, { eval: true }).on("message", (size) => {
    console.log(size);
    process.once("SIGINT", () => { console.log("interrupted"); process.kill(process.pid); });
    process.kill(process.pid, "SIGINT");
});
setInterval(() => {}, 1000);
"""

NGINX = """
daemon off; worker_processes 2; pid nginx.pid; error_log error.log notice;
events {}
http {
    access_log off; gzip on; gzip_types *;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:PORT; return 200 "$request_uri"; }
}
"""


def test_bash(stage):
    assert stage.run_as_alone("bash", "-c", BASH).returncode == 7
    stage.assert_all_whole()


def test_git(stage):
    assert "20000 insertions" in stage.run_as_alone("bash", "-c", GIT).stdout
    stage.assert_all_whole()


def test_perl(stage):
    assert stage.run_as_alone("perl", "-e", PERL).returncode == 4
    stage.assert_all_whole()


def test_node(stage):
    assert stage.run_as_alone("node", "-e", NODE).returncode == -signal.SIGTERM
    stage.assert_all_whole()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def nginx(stage):
    """Yields the server and its port. At the end it has logged no error and left whole files."""
    home, port = stage.directory.parent, free_port()
    user = "user root;" if os.geteuid() == 0 else ""
    (home / "nginx.conf").write_text(user + NGINX.replace("PORT", str(port)))
    command = ["/usr/sbin/nginx", "-p", home, "-c", "nginx.conf", "-e", "error.log"]
    env = stage.environment({"HEAP_PROFILE_TIME_INTERVAL": "50ms"})
    with serving(command, env=env, stderr=subprocess.DEVNULL) as server:
        wait_until(lambda: is_listening(port))
        yield server, port
        server.send_signal(signal.SIGQUIT)
        assert server.wait(60) == 0
    assert all("[notice]" in line for line in (home / "error.log").read_text().splitlines())
    assert all(map(is_whole, stage.directory.iterdir()))


def test_nginx_loses_no_request_before_and_after_a_reload(stage, tmp_path):
    def fetch(number):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", f"/{number}", headers={"Connection": "close"})
        return connection.getresponse().read().decode()

    with nginx(stage) as (server, port), ThreadPoolExecutor(4) as clients:
        expected = [f"/{number}" for number in range(200)]
        assert list(clients.map(fetch, range(200))) == expected
        server.send_signal(signal.SIGHUP)
        wait_until(lambda: (tmp_path / "error.log").read_text().count("exited with") == 2)
        assert list(clients.map(fetch, range(200))) == expected
    assert len(list(stage.directory.glob("app.prof_*"))) == 4
