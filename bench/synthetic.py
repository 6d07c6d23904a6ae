"""Made-up pprof files of any size, whose stacks branch as those of a program do."""
import gzip
import random
from collections.abc import Iterable
from pathlib import Path

FUNCTIONS, LINES_EACH, PERIOD_NS = 5000, 6, 4_000_000


def varint(number: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values: int | bytes) -> bytes:
    return b"".join(field(number, value) for number, value in enumerate(values, 1) if value)


def stacks(count: int, depth: int, functions: int, seed: int) -> list[bytes]:
    """Packed location ids, leaf first. Each stack branches off an earlier one."""
    chance = random.Random(seed)
    ids = [varint(number + 1) for number in range(functions * LINES_EACH)]
    paths = [chance.choices(ids, k=depth)]
    while len(paths) < count:
        own = chance.randint(2, max(depth // 4, 2))
        paths.append(chance.choices(ids, k=own) + chance.choice(paths)[own:])
    return [b"".join(path) for path in paths]


class Tables:
    def __init__(self, functions: int) -> None:
        self.strings = {"": 0}
        kinds = (("samples", "count"), ("cpu", "nanoseconds"), ("wall", "nanoseconds"))
        parts = [field(1, message(*map(self.string, kind))) for kind in kinds]
        parts.append(field(3, message(1, 2**20, 2**30, 0, self.string("/srv/app"), 0, 1, 1, 1)))
        for function in range(functions):
            name = self.string(f"app::Class{function // 10}::method{function}")
            file = self.string(f"/src/app/class{function // 10}.cc")
            start = 1 + function % 10 * 20
            parts.append(field(5, message(function + 1, name, 0, file, start)))
            for line in range(LINES_EACH):
                number = function * LINES_EACH + line + 1
                where = message(function + 1, start + line + 1)
                parts.append(field(4, message(number, 1, 2**20 + 16 * number, where)))
        self.packed = b"".join(parts)

    def string(self, text: str) -> int:
        return self.strings.setdefault(text, len(self.strings))

    def thread_labels(self, thread: int) -> bytes:
        texts = dict(process="app", thread=f"worker{thread % 8}", state="running")
        labels = [message(self.string(key), self.string(text)) for key, text in texts.items()]
        labels += [message(self.string("pid"), 0, 1), message(self.string("tid"), 0, 1 + thread)]
        return b"".join(field(3, label) for label in labels)

    def write(self, path: Path, samples: Iterable[bytes], more: bytes = b"") -> Path:
        texts = b"".join(field(6, text.encode()) for text in self.strings)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(b"".join(samples) + self.packed + texts + more, 1))
        return path


def sample(stack: bytes, labels: bytes, count: int) -> bytes:
    values = varint(count) + 2 * varint(count * PERIOD_NS)
    return field(2, message(stack, values) + labels)


def profile(
    path: Path,
    distinct: int,
    depth: int = 30,
    threads: int = 4,
    functions: int = FUNCTIONS,
    is_summed: bool = True,
    seed: int = 1,
) -> Path:
    """Ten samples of each stack: summed, as Sleepy writes them, or each on its own and with no
    labels."""
    tables = Tables(functions)
    labels = [tables.thread_labels(thread) if is_summed else b"" for thread in range(threads)]
    samples = [
        sample(stack, labels[number % threads], 10 if is_summed else 1)
        for number, stack in enumerate(stacks(distinct, depth, functions, seed))
    ]
    if not is_summed:
        samples *= 10
        random.Random(seed).shuffle(samples)
    return tables.write(path, samples)
