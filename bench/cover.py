"""What `sleepy cover` costs, beside a plain run and one that was built for gcov."""
import subprocess
from pathlib import Path

from compare import cost, paired, show

FUNCTIONS = 1000  # Of ten lines each, which all run once.
WORK = """
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(long steps)
{
    for (long i = 0; i < steps; i++)
        sum = sum * 31 + i;
}

int main(int argc, char **argv)
{
    run_all();
    long children = atol(argv[1]), steps = 2500000000;
    if (!children)
        work(steps);
    for (long i = 0; i < children; i++) {
        if (!fork()) {
            work(steps / children);
            exit(0);
        }
        wait(NULL);
    }
}
"""


def source() -> str:
    body = "".join(f"\tsum += {step};\n" for step in range(8))
    functions = "".join(f"void f{n}(void)\n{{\n{body}}}\n" for n in range(FUNCTIONS))
    calls = "".join(f"\tf{n}();\n" for n in range(FUNCTIONS))
    return f"unsigned long sum;\n{functions}void run_all(void)\n{{\n{calls}}}\n{WORK}"


def compare_ways(build: Path, rounds: int, title: str, children: str) -> None:
    cover = [str(build / "sleepy"), "cover", "-q", "-o", "bench.info", "--"]
    ways = {
        "plain": lambda: cost(["./lines", children]).seconds,
        "sleepy": lambda: cost([*cover, "./lines", children]).seconds,
        "gcov": lambda: cost(["./lines-gcov", children]).seconds,
    }
    show(title, "s", paired(min(rounds, 3), ways), peer="plain", at_most={"sleepy": 1.2})


def main(build: Path, rounds: int) -> None:
    Path("lines.c").write_text(source())
    subprocess.run(["gcc", "-g", "lines.c", "-o", "lines"], check=True)
    subprocess.run(["gcc", "-g", "--coverage", "lines.c", "-o", "lines-gcov"], check=True)
    compare_ways(build, rounds, f"Coverage of {11 * FUNCTIONS:,} lines", "0")
    compare_ways(build, rounds, "The same, with the work in 500 forks", "500")
