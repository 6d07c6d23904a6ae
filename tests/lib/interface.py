"""The commands, flags, variables and keys that the source has."""
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
PRODUCT = "common unwind sampler symbolize formats analysis daemon attach cover report cli"


def source(*globs):
    return "".join(path.read_text() for glob in globs for path in sorted(ROOT.glob(glob)))


def flags_in(text):
    text = re.sub(r"struct option internal\[\].*?};", "", text, flags=re.S)
    return {f"--{name}" for name in re.findall(r'{ "([\w-]+)", \w+_argument,', text)} - {"--help"}


def own_flags(command):
    return flags_in(source(f"cli/{command}.c", f"cli/{command}_*.c", f"cli/{command}/*.c"))


COMMANDS = re.findall(r'{ "(\w+)", command_', source("cli/main.c"))
READING_FLAGS = flags_in(source("cli/read_command.c"))
READING_COMMANDS = [command for command in COMMANDS
                    if ".example =" in source(f"cli/{command}.c")]
FLAGS = {
    **{f"sleepy {command}": own_flags(command)
       | (READING_FLAGS if command in READING_COMMANDS else set()) for command in COMMANDS},
    "sleepyd": flags_in(source("daemon/main.c", "daemon/service/**/*.c")),
}

EVERYTHING = source(*(f"{folder}/**/*.[ch]" for folder in PRODUCT.split()))
OWN_VARIABLES = set(re.findall(r'"((?:SLEEPY_|CPUPROFILE)[A-Z_]*)[="]', EVERYTHING))
# Every program reads these, and means the same by them.
USUAL_VARIABLES = set("HOME LANG LC_ALL LC_CTYPE LD_LIBRARY_PATH LD_PRELOAD PATH TERM".split())
OTHER_VARIABLES = set(re.findall(
    r'(?:getenv|environment_get|variable|setting|take_number|folder_in)\("([A-Z_]+)"', EVERYTHING
)) - USUAL_VARIABLES
CONFIG = source("daemon/service/config/config*.c")
KEYS = re.findall(r'{ "([\w-]+)", [A-Z]+, offsetof', CONFIG) + re.findall(
    r'strcmp\(key, "(\w+)"', CONFIG)


def run(line, *more):
    program, *arguments = line.split()
    return subprocess.run([BUILD / program, *arguments, *more], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL)


def words(text):
    return set(re.findall(r"[\w-]+", text))
