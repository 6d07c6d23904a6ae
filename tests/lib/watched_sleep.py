"""The test's side of watched_sleep.h."""
import re
import threading
import time
from contextlib import suppress
from pathlib import Path

ROUNDS = 10


def rounds_of(collector):
    status = Path(f"/proc/{collector}/status").read_text()
    if re.search(r"^State:\tZ", status, re.M):
        raise ProcessLookupError
    return int(re.search(r"^voluntary_ctxt_switches:\t(\d+)", status, re.M)[1])


def await_rounds(scratch):
    """Returns once each private collector has made some more, or has ended."""
    for collector in scratch.collectors():
        with suppress(OSError):
            enough = rounds_of(collector) + ROUNDS
            while rounds_of(collector) < enough:
                time.sleep(0.01)


def watch_sleeps(test):
    """Until the test ends."""
    folder, has_ended = test.scratch.dir / "sleepers", threading.Event()
    folder.mkdir()
    folder.chmod(0o777)

    def answer():
        while not has_ended.wait(0.01):
            if requests := list(folder.iterdir()):
                await_rounds(test.scratch)
                for request in requests:
                    request.unlink()

    watcher = threading.Thread(target=answer)
    watcher.start()
    test.addCleanup(watcher.join)
    test.addCleanup(has_ended.set)
