"""The throughput of real servers under load, with the profiler on the same CPUs."""
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from collector import Collector, collector
from compare import Figures, installed, output, paired, show
from sampler import PERF

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/bin"))
# PostgreSQL refuses to be root.
AS_USER = "setpriv --reuid=65534 --regid=65534 --clear-groups".split() * (os.geteuid() == 0)
NGINX = """daemon off; worker_processes 2; pid pid; error_log errors; events {{}}
http {{ access_log off; keepalive_requests 1000000; server {{ listen 127.0.0.1:{}; root {}; }}
client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
scgi_temp_path t; }}"""
TURNS_PER_START, CPUS = 6, len(os.sched_getaffinity(0))


class Server(NamedTuple):
    programs: list[str | Path]
    prepare: Callable[[Path, int], list[str]]  # Returns its command.
    load: Callable[[int], float]  # Requests a second, over about a second.
    fill: Callable[[int], object] = int


def number_in(pattern: str, command: str) -> float:
    return float(re.findall(pattern, output(command.split()))[-1])


def prepare_nginx(folder: Path, port: int) -> list[str]:
    (folder / "index.html").write_text("sleepy " * 600)
    (folder / "conf").write_text(NGINX.format(port, folder))
    return f"nginx -p {folder} -e errors -c conf".split()


def prepare_postgres(folder: Path, port: int) -> list[str]:
    output([*AS_USER, POSTGRES / "initdb", "--no-sync", "--username=bench", folder / "data"])
    return f"{POSTGRES}/postgres -D {folder}/data -k {folder} -h 127.0.0.1 -p {port}".split()


def pgbench(port: int, flags: str) -> str:
    return f"{POSTGRES}/pgbench -h 127.0.0.1 -p {port} -U bench {flags} postgres"


SERVERS = {
    "redis": Server(
        ["redis-server", "redis-benchmark"],
        lambda folder, port: f"redis-server --bind 127.0.0.1 --port {port} --dir {folder}".split(),
        lambda port: number_in(r"(\S+) requests per second",
                               f"redis-benchmark -q -p {port} -t set -r 10000 -P 8 -n 800000"),
    ),
    "nginx": Server(
        ["nginx", "wrk"],
        prepare_nginx,
        lambda port: number_in(r"Requests/sec: *(\S+)",
                               f"wrk -t1 -c32 -d1 http://127.0.0.1:{port}"),
    ),
    "PostgreSQL": Server(
        [POSTGRES / "postgres", POSTGRES / "pgbench"],
        prepare_postgres,
        lambda port: number_in(r"tps = (\S+)", pgbench(port, "-n -S -c8 -T2")),
        lambda port: output(pgbench(port, "-i").split()),
    ),
}


@contextmanager
def running(server: Server, prefix: list[str], env: dict[str, str]) -> Iterator[int]:
    """Gives its port, once it is warm."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        command = [*prefix, *AS_USER, "env", *(f"{key}={env[key]}" for key in env),
                   *server.prepare(Path(folder), port)]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL, start_new_session=True) as process:
            try:
                time.sleep(1)
                server.fill(port)
                server.load(port)
                yield port
            finally:
                os.killpg(process.pid, signal.SIGINT)


def with_share(service: Collector, load: Callable[[], float], shares: list[float]) -> float:
    before, began = service.cpu_seconds(), time.monotonic()
    rate = load()
    shares.append(100 * (service.cpu_seconds() - before) / (time.monotonic() - began) / CPUS)
    return rate


def measure(name: str, rounds: int, service: Collector, env: dict[str, str]) -> None:
    """Two starts of one server differ by a per cent or two, so it is started again and again."""
    server, profilers = SERVERS[name], {"plain": ([], {}), "sleepy": ([], env)}
    if installed("perf"):
        profilers["perf with DWARF stacks"] = (PERF.split(), {})
    figures: Figures = {way: [] for way in profilers}
    shares: list[float] = []
    for _ in range(max(rounds // 3, 1)):
        with ExitStack() as servers:
            ways = {way: partial(server.load, servers.enter_context(running(server, *how)))
                    for way, how in profilers.items()}
            ways["sleepy"] = partial(with_share, service, ways["sleepy"], shares)
            for way, rates in paired(TURNS_PER_START, ways).items():
                figures[way] += [1e6 / rate for rate in rates]
    show(f"{name}: the time for each request", "us", figures, peer="plain", at_most=1.02)
    show("The collector's part, which the machine's drift affects less", f"% of {CPUS} CPUs",
         {"sleepy": shares})


def main(build: Path, rounds: int) -> None:
    os.chmod(".", 0o755)
    library = shutil.copy(build / "libsleepy.so", Path.cwd())
    with collector(build) as service:
        env = dict(LD_PRELOAD=library, SLEEPY_SOCKET=os.path.abspath(service.env["SLEEPY_SOCKET"]))
        for name, server in SERVERS.items():
            if all(map(installed, server.programs)):
                measure(name, rounds, service, env)
            else:
                show(name, "us", {name: []})
        if not service.status()["figures"]["samples"]:
            raise RuntimeError("the servers were not sampled")
