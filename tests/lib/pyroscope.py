"""A mock of Pyroscope's /ingest on loopback, which enforces its documented default limits."""
import gzip
import re
import ssl
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from fetching import SECOND, Message

RATE, BURST = 4e6, 2e6
NAME = re.compile(r"([A-Za-z0-9_./-]+)\{([^{}]*)\}")
KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,1023}")
OWN_LABELS = """service_name pyroscope_spy __name__ __delta__ __type__ __unit__ __period_type__
    __period_unit__ __profile_type__ __service_name__""".split()
MEMORY = ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"]
HANG, DROP = "hang", "drop"


class Refusal(Exception):
    pass


def require(condition, status, rule):
    if not condition:
        raise Refusal(status, rule)


@dataclass
class Accepted:
    app: str
    labels: dict
    kind: str
    start: int
    samples: list  # Of (functions, labels, the last value).


def read_name(query):
    name = NAME.fullmatch(query.get("name", ""))
    require(name, 400, "the name")
    pairs = [pair.split("=", 1) for pair in name[2].split(",") if pair]
    require(all(len(pair) == 2 for pair in pairs), 400, "the name's labels")
    return name[1], [tuple(pair) for pair in pairs]


def check_series(pairs):
    keys = OWN_LABELS + [key for key, _ in pairs]
    require(len(keys) <= 30, 422, "labels per series")
    require(len(set(keys)) == len(keys), 422, "a label twice")
    for key, value in pairs:
        require(KEY.fullmatch(key), 422, f"the label name {key}")
        require(0 < len(value.encode()) <= 2048, 422, f"the value of {key}")


def read_profile(plain, app, pairs):
    top = Message(plain)
    try:
        text = [data.decode() for data in top.fields[6]]
    except UnicodeDecodeError:
        raise Refusal(422, "UTF-8")
    types = [text[kind[1]] for kind in top.children(1)]
    require(types in (["samples", "cpu"], ["samples", "wall"], MEMORY), 422, "each kind apart")
    require(types != MEMORY or text[top.children(11)[0][1]] == "space", 422, "the period's type")
    require(len(top.fields[2]) <= 16000, 422, "samples per profile")
    require(-600 < time.time() - top[9] / SECOND < 3600, 422, "the time")
    names = {function[1]: text[function[2]] for function in top.children(5)}
    frames = {place[1]: names[place.children(4)[0][1]] for place in top.children(4)}
    samples = []
    for sample in top.children(2):
        stack, values = sample.numbers(1), sample.numbers(2)
        labels = [(text[label[1]], text[label[2]]) for label in sample.children(3)]
        check_series(pairs + labels)
        require(len(stack) <= 1000, 422, "depth")  # The real one would lose the leaf end.
        require(len(values) == len(types) and 0 < max(values[1::2]) < 2**63, 422,
                "a sample that would be dropped")
        samples.append(([frames[place] for place in stack], dict(labels), values[-1]))
    return Accepted(app, dict(pairs), types[-1], top[9], samples)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        planned = server.plan.popleft() if server.plan else server.otherwise
        server.arrivals.append(time.monotonic())
        if planned in (HANG, DROP):
            server.over.wait(None if planned == HANG else 0)
            self.close_connection = True
            return
        status, reason = planned if isinstance(planned, tuple) else (planned, "as planned")
        if planned == 200:
            try:
                server.ingest(self.path, self.headers, gzip.decompress(body))
            except Refusal as refusal:
                status, reason = refusal.args
                reason = f"invalid_argument: {reason}" if status == 422 else reason
                server.violations.append(refusal.args)
        self.send_response(status)
        self.send_header("Content-Length", len(reason.encode()))
        if status != 200 and server.retry_after:
            self.send_header("Retry-After", server.retry_after)
        self.end_headers()
        self.wfile.write(reason.encode())


class Pyroscope(ThreadingHTTPServer):
    """It has its port at once, but refuses connections until `open`. `plan` holds the answers to
    the next requests: a status, one with its message, HANG or DROP."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.socket.bind(self.server_address)
        self.url = "http://127.0.0.1:%d" % self.socket.getsockname()[1]
        self.path, self.required_headers = "/ingest", {}
        self.plan, self.otherwise, self.retry_after = deque(), 200, None
        self.accepted, self.violations, self.arrivals = [], [], []
        self.allowance, self.allowance_at = BURST, time.monotonic()
        self.over = threading.Event()
        self.thread = threading.Thread(target=self.serve_forever, args=(0.02,))

    def open(self, certificate=None, key=None):
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self.socket = context.wrap_socket(self.socket, server_side=True)
            self.url = self.url.replace("http:", "https:")
        self.server_activate()
        self.thread.start()

    def __exit__(self, *_):
        self.over.set()
        if self.thread.is_alive():
            self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that is killed, or distrusts the certificate, just goes away."""

    def take_allowance(self, size):
        now = self.arrivals[-1]
        self.allowance = min(BURST, self.allowance + (now - self.allowance_at) * RATE) - size
        self.allowance_at = now
        require(self.allowance >= 0, 429, "the rate")

    def ingest(self, target, headers, plain):
        url = urlsplit(target)
        query = dict(parse_qsl(url.query))
        require(url.path == self.path, 404, "the path")
        for name, value in self.required_headers.items():
            require(headers[name] == value, 401, name)
        require((query["format"], query["spyName"]) == ("pprof", "sleepy"), 422, "the format")
        require(len(query["from"]) == 10 and int(query["from"]) < int(query["until"]), 400, "from")
        self.take_allowance(len(plain))
        try:
            new = read_profile(plain, *read_name(query))
        except (KeyError, IndexError, StopIteration) as fault:
            raise Refusal(422, f"unparsable: {fault!r}")
        for old in self.accepted:
            same_series = (old.app, old.labels, old.kind) == (new.app, new.labels, new.kind)
            require(not same_series or old.start // 10**6 != new.start // 10**6, 422, "a duplicate")
        self.accepted.append(new)

    def samples(self, kind, app=None):
        parts = [part for part in self.accepted if part.kind == kind and app in (None, part.app)]
        return [sample for part in parts for sample in part.samples]

    def by_leaf(self, kind, app=None):
        totals = Counter()
        for functions, _, time_ns in self.samples(kind, app):
            totals[functions[0]] += time_ns
        return totals
