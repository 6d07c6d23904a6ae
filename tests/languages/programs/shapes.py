"""shapes.py SHAPE: Python's ways of being on a stack. Each prints the truth of its sites."""
import asyncio
import os
import sys
import threading
import time
import zlib
from collections import Counter
from contextlib import contextmanager

SPENT = Counter()


@contextmanager
def timed(name):
    start = time.monotonic()
    yield
    SPENT[name] += time.monotonic() - start


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(2000))


def key(value):
    burn(0.002)
    return value


class Orders:
    def process(self, blob):
        with timed("pure"):
            burn(0.02)  # SITE:pure
        with timed("extension"):
            zlib.compress(blob, 9)  # SITE:extension
        with timed("callback"):
            sorted(range(5), key=key)  # SITE:callback
        with timed("wait"):
            time.sleep(0.02)  # SITE:wait


def mixed():
    blob = repr([number * number % 99991 for number in range(15000)]).encode()
    for _ in range(20):
        Orders().process(blob)
    for name, seconds in SPENT.items():
        print(f"truth {name} {100 * seconds / sum(SPENT.values()):.2f}", file=sys.stderr)


def produce():
    for _ in range(20):
        yield burn(0.01)


async def leaf():
    await asyncio.sleep(0)
    burn(0.2)


async def trunk():
    await leaf()


def größe(depth):
    return größe(depth - 1) if depth else burn(0.2)


def in_child():
    burn(0.2)
    time.sleep(0.2)
    os._exit(0)


def kinds():
    if not os.fork():
        in_child()
    thread = threading.Thread(target=größe, args=[3])
    thread.start()
    thread.join()
    list(produce())
    asyncio.run(trunk())
    os.wait()


def deep():
    sys.setrecursionlimit(5000)
    größe(3000)


def fleeting():
    """Each function takes the place of the last one, whose line and name differ."""
    for number in range(300):
        kind = number % 3
        source = "\n" * 10 * kind + f"def made{kind}(burn):\n burn({0.001 * (kind + 1)})"
        space = {}
        exec(compile(source, f"made{kind}.py", "exec"), space)
        space.pop(f"made{kind}")(burn)


def hog():
    burn(1)  # SITE:hog


def contended():
    thread = threading.Thread(target=hog)
    thread.start()
    while thread.is_alive():
        time.sleep(0.0001)  # SITE:victim


def daemons():
    """The interpreter frees their frames while they compute."""
    for _ in range(4):
        threading.Thread(target=zlib.compress, args=[os.urandom(10**7), 9], daemon=True).start()
    time.sleep(0.03)


def on_cue():
    print(flush=True)
    input()
    mixed()
    print(flush=True)


globals()[sys.argv[1]]()
