"""Runs as root in the virtual machine. Emulation is slow, so these ask that stacks are there and
that programs are unharmed, not for shares."""
import os
import re
import resource
import subprocess
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

from profiles import Profile

LIBRARY = "/usr/lib/x86_64-linux-gnu/libsleepy.so"
SOCKET = "/run/sleepy/sleepy.sock"
STORE, HOME = Path("/var/lib/sleepy"), Path("/home/alice")
ALICE = ("setpriv --reuid 1000 --regid 1000 --clear-groups "
         f"env --chdir {HOME} USER=alice HOME={HOME} XDG_RUNTIME_DIR=/run/user/1000")
RESTS = "rest " * 5


def shell(script):
    done = subprocess.run(script, shell=True, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"{script}\nended with {done.returncode}:\n{done.stderr}"
    assert "sleepy: not" not in done.stderr, done.stderr
    return done.stdout


def sampled(service, socket=SOCKET):
    return f"env LD_PRELOAD={LIBRARY} SLEEPY_SOCKET={socket} SLEEPY_SERVICE={service}"


def unit(service, steps, *properties):
    flags = " ".join(f"--property={each}" for each in ("User=alice", *properties))
    shell(f"systemd-run --wait --pipe --quiet {flags} {sampled(service)} {steps}")


def podman(service, root, user):
    return (f"podman run --rm --network none --user {user} -v /run/sleepy:/run/sleepy "
            f"-v {LIBRARY}:/libsleepy.so:ro -e LD_PRELOAD=/libsleepy.so -e SLEEPY_SOCKET={SOCKET} "
            f"-e SLEEPY_SERVICE={service} --rootfs {root} /boxed {RESTS}")


@contextmanager
def meeting(command):
    """Yields the id of a program that then waits; it goes on to its end afterwards."""
    with subprocess.Popen(f"exec {command}", shell=True, stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        yield process.pid
        process.communicate(timeout=300)
        assert process.returncode == 0, process.returncode


def assert_blocked_stacks(paths):
    profiles = [Profile(path) for path in paths]
    warnings = "".join(profile.warnings for profile in profiles)
    assert "no stacks" not in warnings, warnings
    frames = [frame for profile in profiles for sample in profile.select("rest", "main")
              if sample.values["wall"] > sample.values["cpu"] for frame in sample.frames]
    assert any(frame.function == "rest" and frame.line for frame in frames), (paths, warnings)
    return profiles


def assert_stored(service):
    shell("systemctl stop sleepyd.service")
    return assert_blocked_stacks([*STORE.glob(f"**/{service}/*.pb.gz")])


def refusals():
    """Of the collector's readings, since the last call."""
    return re.findall(r"ptrace attach of .* was attempted by .*sleepyd.*", shell("dmesg -c"))


def is_open_to_alice(pid):
    return subprocess.run(f"{ALICE} sh -c ': </proc/{pid}/mem' 2>&-", shell=True).returncode == 0


def test_yama_and_the_package_are_as_these_tests_need():
    assert shell("cat /proc/sys/kernel/yama/ptrace_scope") == "1\n"
    shell("systemctl is-active sleepyd.socket && systemctl start user@1000")


def test_the_client_that_starts_the_service_names_nobody():
    shell("systemctl stop sleepyd.service")
    with meeting(f"{ALICE} {sampled('first')} steps meet {RESTS}") as pid:
        shell("systemctl start sleepyd.service")
        assert not is_open_to_alice(pid)
    assert_stored("first")


def test_an_ordinary_unit_and_roots_own():
    shell("systemctl start sleepyd.service")
    unit("plain", f"steps {RESTS}")
    shell(f"{sampled('roots')} steps {RESTS}")
    assert_stored("plain"), assert_stored("roots")


def test_a_unit_with_private_users():
    unit("private", f"steps {RESTS}", "PrivateUsers=yes")
    assert_stored("private")


def test_a_dynamic_user_who_sees_no_other_process():
    unit("dynamic", f"steps {RESTS}", "User=passing", "DynamicUser=yes", "ProtectProc=invisible")
    assert_stored("dynamic")


def test_a_non_root_program_in_podman_with_its_debug_file():
    shell("systemctl start sleepyd.service")
    shell(podman("contained", "/box", 1000))
    assert_stored("contained")


def test_rootless_podman_and_unshare():
    shell("systemctl start sleepyd.service")
    shell(f"{ALICE} {podman('rootless', HOME / 'box', 0)}")
    shell(f"{ALICE} {podman('subordinate', HOME / 'box', 5)}")
    shell(f"{ALICE} unshare -Ur {sampled('unshared')} steps {RESTS}")
    assert_stored("rootless"), assert_stored("subordinate"), assert_stored("unshared")


def test_a_client_that_connects_during_a_restart():
    hers = f"{ALICE} systemctl --user", "/run/user/1000/sleepy.sock", HOME / ".local/state/sleepy"
    for systemctl, socket, store in ("systemctl", SOCKET, STORE), hers:
        # The socket stays, and shows its next client the process that listened last.
        shell(f"{systemctl} start sleepyd.service && {systemctl} stop sleepyd.service")
        with meeting(f"{ALICE} {sampled('between', socket)} steps meet work {RESTS}") as pid:
            shell(f"{systemctl} start sleepyd.service")
            assert not is_open_to_alice(pid)
        shell(f"{systemctl} stop sleepyd.service")
        assert_blocked_stacks([*store.glob("**/between/*.pb.gz")])


def test_a_sleeper_is_found_after_a_restart():
    shell("systemctl start sleepyd.service")
    with meeting(f"{ALICE} {sampled('sleeper')} steps meet"):
        shell("systemctl stop sleepyd.service; rm -rf /var/lib/sleepy/@1000/sleeper")
        shell("systemctl start sleepyd.service")
        shell("until sleepy status | grep sleeper; do sleep 1; done; sleep 2")
        shell("systemctl stop sleepyd.service")
    assert Profile(*STORE.glob("@1000/sleeper/*.pb.gz")).select("meet", "main")


def test_a_child_without_the_trees_variable():
    parent = ("import os, subprocess; del os.environ['SLEEPY_TREE']; "
              f"subprocess.run('steps {RESTS}'.split())")
    shell(f'{ALICE} env LD_PRELOAD={LIBRARY} SLEEPY_OUTPUT=tree.pb.gz python3 -c "{parent}"')
    assert_blocked_stacks([HOME / "tree.pb.gz"])


def test_a_programs_own_tracer_stays_and_the_refusal_is_not_repeated():
    own = f"LD_PRELOAD={LIBRARY} SLEEPY_OUTPUT=own.pb.gz steps name-parent {'rest work ' * 4}"
    shell(f"{ALICE} sh -c '{own} & sleep 3; : </proc/$!/mem; wait $!'")
    assert len(found := refusals()) == 1, found
    assert "Yama" in Profile(HOME / "own.pb.gz").warnings


def test_a_filtered_unit_survives_every_rate():
    strict = ("SystemCallFilter=@system-service", "SystemCallFilter=~@privileged",
              "SystemCallFilter=~@resources")
    unit("fast", f"env SLEEPY_HZ=1000 steps work thread {RESTS}", *strict)
    assert "engine=timer" in assert_stored("fast")[0].comments
    config = Path("/etc/sleepy/sleepyd.conf")
    config.write_text(f"{config.read_text()}\n[service steered]\nhz = 500\n")
    unit("steered", f"steps work thread {RESTS}", *strict)
    assert_stored("steered")
    unit("", f"env SLEEPY_OUTPUT={HOME}/filtered.pb.gz SLEEPY_HZ=1000 steps work {RESTS}", *strict)
    assert_blocked_stacks([HOME / "filtered.pb.gz"])


def test_cover_where_proc_may_not_write_to_code():
    shell(f"{ALICE} sleepy cover -o steps.info -- steps thread fork rest")
    records = (HOME / "steps.info").read_text().split()
    assert {"FNDA:1,rest", "FNDA:1,work_in_thread", "FNDA:0,later_work"} <= set(records), records


def test_reading_a_call_does_not_wait_for_a_thread_that_has_just_slept():
    """Such a thread may stay in its CPU's queue, and early releases of 6.12 then wait a tick."""
    napper = "import time\nwhile 1:\n for _ in range(20000): pass\n time.sleep(0.02)"
    others = [subprocess.Popen(["taskset", "-c", "0", "python3", "-c", code])
              for code in (napper, "while 1: pass", "while 1: pass")]
    cpus, asleep, waits = os.sched_getaffinity(0), 0, 0
    os.sched_setaffinity(0, {1})
    try:
        call, was_running = os.open(f"/proc/{others[0].pid}/syscall", os.O_RDONLY), False
        while asleep < 100:
            before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
            is_running = os.pread(call, 256, 0).startswith(b"running")
            waits += resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw > before
            asleep += was_running and not is_running
            was_running = is_running
    finally:
        os.sched_setaffinity(0, cpus)
        for other in others:
            other.kill()
    assert waits < 20, f"{waits} readings waited, over {asleep} sleeps"


for name, test in [*globals().items()]:
    if name.startswith("test_"):
        began = time.monotonic()
        try:
            shell("systemctl reset-failed")
            test()
            assert not (logged := refusals()), logged
            print(f"passed: {name}\n{time.monotonic() - began:.0f} s")
        except Exception:
            print(f"failed: {name}\n{traceback.format_exc()}{refusals()}")
            print(shell("journalctl --no-pager --lines 15 --output cat"))
