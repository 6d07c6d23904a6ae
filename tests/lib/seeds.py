"""The inputs that each fuzzer starts from: those made here, and those in findings/, which once
showed a fault. Usage: seeds.py NAME FOLDER"""
import gzip
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parents[1] / "fuzz"

MAPS = b"""00010000-00020000 r-xp 00002000 08:01 12    /lib/libc.so.6
00400000-00401000 r--p 00000000 08:01 11    /opt/my app (deleted)
00401000-00402000 r-xp 00001000 08:01 11    /opt/my app
"""
SYMBOLS = (b"\nmain\n_ZN2ns4TreeIiE3addEi.cold\n_ZN2ns4TreeclEv\n__solver_MOD_step\n"
           b"_ZN4core3fmt5write17h0123456789abcdefE\n/src/tree.cc\nstat@@GLIBC_2.33\n")


def varint(number):
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def message(*values):
    """Protobuf, with the fields numbered from 1. A list repeats its field."""
    return b"".join(varint(number << 3) + varint(item) if isinstance(item, int)
                    else varint(number << 3 | 2) + varint(len(item)) + item
                    for number, value in enumerate(values, 1)
                    for item in (value if isinstance(value, list) else [value]))


def pprof():
    strings = [b"", b"cpu", b"nanoseconds", b"wall", b"/bin/app", b"main", b"_Z4leafv", b"/a.c",
               b"tid", b"state", b"futex", b"#source.1=a00000001 b abc.@5:*abcdefghijk /a.c"]
    whole = message(
        [message(1, 2), message(3, 2)],
        [message(b"\1\2", b"\5\7", [message(8, 0, 41), message(9, 10)]),
         message([3, 2], [0, 90], [message(8, 0, 42)])],
        [message(1, 0x1000, 0x2000, 0, 4)],
        [message(1, 1, 0x1010, [message(2, 5), message(1, 1)]),
         message(2, 1, 0x1020, [message(1, 3)]), message(3, 1, 0x1030)],
        [message(1, 5, 5, 7, 1), message(2, 0, 6, 7, 4)],
        strings, 0, 0, 10**18, 10**9, message(1, 2), 4, [11], 3)
    return [whole, gzip.compress(whole, mtime=0)]


def timeline():
    """For the twelve samples of its fuzzer: a loop with a stall, and a thread with a long wait."""
    samples = [0, 0, *[3, 4] * 40, 0, 5, 4, *[3, 4] * 39, 0, 0]
    lengths = [4] * 82 + [400] + [4] * 80 + [900, 60]
    columns = [[0, 4, 2, 10, 1], samples, [0] * 163 + [2 * 1048 - 1, 0], lengths,
               [0] * 163 + [1, 0], [0] * 7, [9] * 7]
    head = varint(1 << 3) + varint(1) + varint(2 << 3) + varint(12)
    facts = b"".join(varint(number << 3) + varint(value) for number, value in
                     ((4, 10**18), (5, 2 * 10**9), (6, 4 * 10**6), (8, 10**6)))
    packed = [b"".join(map(varint, column)) for column in columns]
    whole = head + facts + message(*[[]] * 9, *packed, message(7, b"app", b"app -x", 0, 5000))
    overview = message(*[[]] * 1014, message(10**9, [b"running"], b"\5"))
    return [whole, gzip.compress(overview, mtime=0)]


def waits():
    """Each slice is its thread, kind, stack, held lock, waker, flags, gap and length."""
    chance = random.Random(1)
    return [bytes([2, step]) + b"".join(
        bytes([tid, chance.randrange(21) * chance.randrange(2), chance.randrange(4),
               chance.randrange(3), chance.randrange(6), 1, 0, chance.choice((4, 4, 9, 200))])
        for _ in range(12) for tid in range(5)) for step in (0, 3)]


def folded():
    return [b"main;parse line;operator new(unsigned long) 3\r\n# note\n\nmain;0x4011f0\t5\n"]


def perf_script():
    return [b"""# cmdline : perf record -g ./app
my app 10/11 [001] 5.250000:       1000 cpu-clock:u:
\t            1173 add+0x1a (inlined)
  tree.cc:12
\t            1173 Grid::step(int (*)(int))+0x1a (/opt/app (2)/app)
\t            2040 [unknown] ([unknown])

""", b"app 7 1.5: 30 cycles:  4011f0 main+0x4 (/bin/app)\napp 7 1.6: 1 faults: 10 f (/x)\n"]


def gperftools():
    words = [0, 3, 0, 10000, 0, 2, 2, 0x10008, 0x401011, 1, 1, 0x999, 0, 1, 0]
    heap = b"heap profile: 2: 64 [ 4: 96] @ %s\n 2: 64 [ 4: 96] @ 0x401011 0x10008\n\n"
    return ([struct.pack(f"{order}{len(words)}{size}", *words) + MAPS
             for order, size in ("<Q", ">I")]
            + [heap % kind + b"MAPPED_LIBRARIES:\n" + MAPS
               for kind in (b"heapprofile", b"heap_v2/1024")])


def profile():
    return (pprof() + folded() + perf_script() + gperftools()
            + [folded()[0].decode().encode("utf-16"), gzip.compress(folded()[0], mtime=0)])


def jit_map():
    records = [(2, struct.pack("<4Q", 0x1000, 1, 0x1040, 7) + b"/a.js\0"),
               (0, struct.pack("<5Q", 0, 0x1000, 0x1000, 16, 1) + b"JS:*run /a.js:3:1\0"),
               (1, struct.pack("<6Q", 0, 0, 0x1000, 0x2000, 16, 1))]
    dump = struct.pack("<5I20x", 0x4A695444, 1, 40, 62, 0xDEADBEEF) + b"".join(
        struct.pack("<IIQ", kind, 16 + len(body), 0) + body for kind, body in records)
    return [b"7f001000 40 LazyCompile:*run a.js:3\n0x7f001020 0x80 Spin::go()\r\n7f00 1 cut", dump]


def interpreter():
    """Python 3.12, with one frame under its mark. Offsets count from the runtime."""
    memory = bytearray(1024)
    state, thread, c_frame, frame, mark, code, text, lines = 64, 160, 336, 352, 432, 512, 720, 800
    pointers = {40: state, state + 72: thread, thread + 16: state, thread + 56: c_frame,
                c_frame: frame, frame: code, frame + 8: mark, frame + 56: code + 196,
                code + 112: text, code + 128: text, code + 136: lines}
    numbers = {thread + 144: 1, mark + 70: 3, code + 16: 8, code + 68: 5, text + 16: 4,
               text + 32: 0x64, text + 40: 0x79702E61, lines + 16: 6, lines + 32: 0x0102D90004E8}
    for at, value in (*((at, 0x1000 + to) for at, to in pointers.items()), *numbers.items()):
        struct.pack_into("<Q", memory, at, value)
    return [b"\2" + memory]


def go_program():
    """One function, with its table."""
    source = """.text; f: sub $24, %rsp; call f; add $24, %rsp; ret
        .section .gopclntab, "a"; t: .long 0xfffffff1; .byte 0, 0, 1, 8
        .quad 1, 1, f, names - t, units - t, files - t, runs - t, list - t
        names: .asciz "main.f"; units: .long 0; files: .asciz "a.go"
        runs: .byte 0, 2, 4, 48, 9, 47, 1, 0, 2, 14, 0
        list: .long 0, 12, 14, 0, 0, 0, 0, 1, 8, 8, 0, 0, 3, 0
    """
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["gcc", "-nostdlib", "-static", "-Wl,-e0,-z,noseparate-code", "-xassembler",
                        "-", "-o", f"{folder}/seed"], input=source, text=True, check=True)
        return Path(folder, "seed").read_bytes()


def pattern():
    return [text + SYMBOLS for text in (b"Tree::", b"ns::Tree<int>::add", b"*::operator()",
                                        b"/^(ma|st).*n$/", b"file:src/*.cc", b"module:lib[cm]?",
                                        b"1h30m", b"2025-01-31T14:00+01:00", b"0.5", b"a%2Fb",
                                        b"20261225T153000Z-123456789.pb.gz")]


def ring():
    return [b"\0\x47\1\1\x20\0\0\x07\xf0\4\7\0\0\0\1\0\0\0\0\0" + b"\5\0\0" * 5 + b"\6\0\0"]


def unwind():
    rules = b"".join(struct.pack("<4Bi2h", kind, 6 + kind % 2, 0, 0, 16, -16, 0x7FFF)
                     for kind in range(8))
    code = (b"\x55\x48\x89\xe5\x53\x48\x83\xec\x28\xe8\x12\0\0\0\xff\xd0" * 2) * 8
    chance = random.Random(1)
    return [rules + code + b"\x80\0\0" + bytes([pc]) + b"\1\0" * 16
            + b"".join(bytes([chance.randrange(2), chance.randrange(16) * 16 + 14])
                       for _ in range(60)) for pc in range(12, 256, 32)]


def compiled(*flags):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", "-shared", "-fPIC", "-nostdlib", f"-ffile-prefix-map={HERE}=.",
                        "-Wl,-z,noseparate-code,-z,norelro,-soname,libseed.so,-rpath,$ORIGIN",
                        *flags, "seed_program.cc", "-o", f"{folder}/seed"], cwd=HERE, check=True)
        return Path(folder, "seed").read_bytes()


def elf():
    return [compiled("-O2", "-s", "-Wl,--no-as-needed", "-lc"), compiled("-O0", "-s"),
            compiled("-O2", "-g", "-fno-exceptions", "-fno-asynchronous-unwind-tables"),
            go_program()]


def symbols():
    return [compiled("-O2", "-gdwarf-5"), compiled("-O1", "-gdwarf-4", "-gz"), compiled("-s")]


def procfs():
    maps = (b"200-1200 r-xp 0 08:01 5 /a\\012b (deleted)\n6000-7000 ---p 0 00:00 0\n"
            b"7000-8000 rw-p 0 00:00 0 [stack]\n100-200 rw-p 0 08:01 6 /libsleepy.so\n")
    return [maps.ljust(0x200, b"\0") + compiled("-s")[:0x240], b"1 (a) b) S 1" + b" 7" * 50,
            b"Name:\ta\nTgid:\t5\nPPid:\t1\nUid:\t1\t1\t1\t1\nSigIgn:\t10\nCapPrm:\t0\n",
            b"7 0x1 0x2 0x3 0x4 0x5 0x6 0x7ffc0000 0x401000\n", b"running\n", b"100 20 3\n",
            b"Name:\ta\nState:\tS (sleeping)\nNSpid:\t90\t1\nvoluntary_ctxt_switches:\t4\n"
            b"nonvoluntary_ctxt_switches:\t5\n"]


def record(kind, flags, body):
    units = (len(body) + 15) // 16
    return bytes([kind, flags, units]) + body.ljust(units * 16, b"\0")


def client(*records, flags=1):
    hello = struct.pack("<QIHHQIIQ4I", 0, 0, 1, flags, 0x7970656C73, 5, 1, 0, 7, 4 * 10**6,
                        512 << 10, 2 << 20) + b"app\0app -x\0service\0key=value\0"
    return bytes([len(hello)]) + hello + b"".join(records)


def thread(kind, flags, time_ns):
    return record(kind, flags, struct.pack("<IIqqqQQQq16s", 7, 0, time_ns, time_ns // 2, 1,
                                           0x8000, 0x7FF0, 0x1010, time_ns, b"main"))


def module(flags, start, path):
    return record(3, flags, struct.pack("<6QI32s", start, start + 0x1000, start, 0, start, 1, 0,
                                        b"") + path + b"\0")


def records():
    def sample(flags, rest=b""):
        head = struct.pack("<IIQqqQQ", 7, 2, 0, 4 * 10**6, 10**9, 0x1010, 0x9000)
        return record(7, flags, head + rest)
    registers = struct.pack("<17QII", *[0x7000] * 16, 0x2800, 0xFFFF, 1)
    copy = struct.pack("<4Q", 0x7000, 16, 0x7008, 0x1020)
    start = [module(1, 0x1000, b"/bin/app"), module(4, 0x2000, b"[vdso]"), thread(5, 1, 10**6)]

    def allocation(block, old_start, period, thinning):
        return sample(65, struct.pack("<4QII8x", block, 0x3000, old_start, 1, period, thinning))
    heap = [allocation(1, 0, 4096, 3), allocation(0x8000, 0, 0, 2),
            allocation(0x4000, 0x8000, 0, 1),
            record(37, 0, struct.pack("<Q", 1)), record(37, 1, struct.pack("<QQ", 0x5000, 0x1000)),
            record(38, 3, struct.pack("<Q", 10**6))]
    return [client(*start, *heap, flags=33),
            client(*start, sample(1), sample(2, registers + copy), thread(11, 1, 10**8)),
            client(*start, sample(18, registers + copy + copy), thread(9, 0, 10**7),
                   record(10, 0, b""), record(4, 0, struct.pack("<Q", 0x1000)), sample(5),
                   record(8, 0, struct.pack("<IIq", 7, 0, 10**6)), record(13, 0, b"careful\0"),
                   record(33, 0, struct.pack("<QqI", 0x5000, 10**9, 7)),
                   record(34, 0, struct.pack("<QqI", 0x5008, 0, 7)), thread(6, 0, 10**9))]


def calls():
    def part(number, index, content):
        return bytes([number, index, len(content)]) + content

    def path(index, kind, parent, probe):
        return part(5, index, struct.pack("<4I2QQq", kind, parent, probe, index, 1, 0x20, 3, 90))
    parts = [part(0, 0, struct.pack("<6I2q", 3, 0, 6, 3, 2, 8, 0, 1000)), part(1, 0, b"app*,x"),
             part(2, 1, struct.pack("<IIq16s", 7, 2, 5, b"main")),
             part(3, 1, struct.pack("<IIQQ", 1, 0, 1, 0x10)),
             part(3, 2, struct.pack("<IIQQ", 2, 1, 0, 0x9000)), part(4, 1, b"read\0"),
             path(1, 1, 0, 1), path(2, 2, 1, 1), path(3, 3, 2, 1), path(4, 2, 3, 2),
             path(5, 4, 1, 0)]
    return [bytes([len(parts)]) + b"".join(parts)
            + client(module(1, 0x1000, b"/bin/app"), flags=16)]


def frame_page():
    return [struct.pack("<4I256H", 2, 2, 1, 10, 0, *[1] * 255)
            + struct.pack("<15I", 0, 1, 40, 2, 0, 0, 7, 1, 0, 9, 1, 1, 0, 6, 5) + b"\0main\0a.c\0"]


def cache_file():
    page = frame_page()[0]
    records = b"".join(struct.pack("<2Q8x", start, len(page)) + page for start in (0, 4096, 0))
    return [b"\3" + records, b"\2" + records[:-9]]


def spool():
    return [b"1800000000000000000-1000-c0ffee.window\nsleepy1\0"
            + struct.pack("<5I", 1, 0, 2, 0, 6) + b"my app" + content for content in pprof()]


def http():
    return [b"localhost.:6060\n<my> \"app\"\n1000\n2025-01-31T14:00\n5m\n\n2\n",
            b"[::1]:80\napp\n\n\n\n1800000000000000000\n", b"a.fleet\n", b"127.0.0.1:0\n"]


def settings():
    return [b"SLEEPY_HZ=99\nSLEEPY_ENGINE=itimer\nSLEEPY_TRANSPORT=ring\nSLEEPY_WALL=0\n"
            b"SLEEPY_LABELS=a=b,c=\nSLEEPY_SERVICE=app\nSLEEPY_PROGRAMS=a*,*_fuzzer\n",
            b"CPUPROFILE=out\nCPUPROFILE_FREQUENCY=5000\nCPUPROFILE_REALTIME=1\n",
            b"SLEEPY_CALLS=1\nSLEEPY_IMPORTS=read\n", b"HEAPPROFILE=h\nSLEEPY_HEAP_PERIOD=4 KiB\n"]


def cover():
    return [compiled("-O2", "-gdwarf-5"), compiled("-O0", "-gdwarf-4", "-DAS_C_LIBRARY"),
            b"Name:\ta\nState:\tZ\nTgid:\t5\nPPid:\t1\nSigIgn:\t10\nSigCgt:\t2\n"]


def tracefile():
    return [b"TN:,2-9\nSF:/src/b.c\nFN:3,f\nFNL:0,4,5\nFNA:0,1,g\n"
            b"MCDC:4,1,t,1,0,a\nend_of_record\n",
            b"TN:\nSF:/src/a.c\nFN:3,main\n#last-line:9\nFN:11,14,f\nFNDA:1,main\nFNF:2\nFNH:1\n"
            b"BRDA:4,0,1,-\nDA:3,1\nDA:4,0,c2hh\nLF:2\nLH:1\nend_of_record\n"]


def line_program():
    def section(program):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(program)
            return subprocess.check_output(["objcopy", "--dump-section", ".debug_line=/dev/stdout",
                                            file.name])
    return [section(compiled("-O2", f"-gdwarf-{version}")) for version in (3, 5)]


def config():
    example = (HERE.parents[1] / "packaging/sleepyd.conf").read_bytes()
    return [re.sub(rb"(?m)^#(?=\S)|^# .*\n", b"", example),
            b'\xef\xbb\xbfkeep_size: 1.5 GiB ; note\r\n dir = "a # b"\n[service [ab]*]\nhz=9']


def write(name, folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    findings = [path.read_bytes() for path in sorted(HERE.glob(f"findings/{name}-*"))]
    for number, seed in enumerate(globals()[name]() + findings):
        Path(folder, f"seed{number}").write_bytes(seed)


if __name__ == "__main__":
    write(*sys.argv[1:])
