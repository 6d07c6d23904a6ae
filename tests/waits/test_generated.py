"""In programs of locks, queues, barriers and joins that are made by chance, the first row is the
bottleneck that was planted, though other lines take more of the threads' summed time."""
import random

import pytest
from harness import site
from waiting import WaitingTest

HEAD = """
#include "tests/waits/programs/work.h"
#include <semaphore.h>
#define THREAD(name) static void *name(void *argument)
struct queue { pthread_mutex_t lock; pthread_cond_t changed; int length; };
static void change(struct queue *queue, int by) {
    pthread_mutex_lock(&queue->lock);
    while (queue->length + by < 0 || queue->length + by > 2)
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->length += by;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}
THREAD(bystander) { for (;;) usleep(3000); return argument; }
"""
ROUNDS = 8


class Program:
    """A tree of parts, each a function that starts threads and joins them. One line takes 50 ms a
    round, and any other 2 to 8."""

    def __init__(self, seed):
        self.chance, self.text, self.count = random.Random(seed), HEAD, 0
        parts = [self.chance.choice((self.convoy, self.pipeline, self.team)) for _ in range(3)]
        guilty = self.chance.randrange(len(parts))
        names = [part(number == guilty) for number, part in enumerate(parts)]
        while len(names) > 1:
            names.append(self.combine(names.pop(self.chance.randrange(len(names))), names.pop(0)))
        self.text += (f"int main(void) {{ for (int i = 0; i < 4; i++) start(bystander, NULL);\n"
                      f"{names[0]}(NULL); }}\n")

    def define(self, body, kind="THREAD({})"):
        self.count += 1
        self.text += f"{kind.format(f'part{self.count}')} {body}\n"
        return f"part{self.count}"

    def step(self, is_guilty, scale=1):
        time = round((50000 if is_guilty else self.chance.randint(2000, 8000)) * scale)
        return f"\nusleep({time}); {'/* SITE:guilty */' * is_guilty}\n"

    def loop(self, body):
        return self.define(f"{{ for (int i = 0; i < {ROUNDS}; i++) {{ {body} }} return NULL; }}")

    def together(self, names, before=""):
        starts = [f"pthread_t t{n} = start({name}, (void *){n});\n" for n, name in enumerate(names)]
        joins = [f"pthread_join(t{n}, NULL);\n" for n in range(len(names))]
        self.chance.shuffle(joins)
        return self.define(f"{{ {before} {''.join(starts + joins)} return NULL; }}")

    def combine(self, first, second):
        if self.chance.random() < 0.5:
            return self.together([first, second])
        return self.together([self.define(
            f"{{ pthread_join(start({first}, NULL), NULL);\n"
            f"pthread_join(start({second}, NULL), NULL); return NULL; }}")])

    def convoy(self, is_guilty):
        kind, take, give = self.chance.choice((
            ("pthread_mutex_t", "pthread_mutex_lock", "pthread_mutex_unlock"),
            ("pthread_rwlock_t", "pthread_rwlock_wrlock", "pthread_rwlock_unlock")))
        lock, count = self.define(";", f"static {kind} {{}}"), self.chance.randint(2, 4)
        body = (f"{self.step(False)} {take}(&{lock}); {self.step(is_guilty, 1 / count)}"
                f"{give}(&{lock});")
        return self.together([self.loop(body)] * count)

    def pipeline(self, is_guilty):
        count = self.chance.randint(2, 4)
        slow = self.chance.randrange(count) if is_guilty else None
        queues = [self.define(";", "static struct queue {}") for _ in range(count - 1)]
        return self.together([
            self.loop((f"change(&{queues[stage - 1]}, -1);" if stage else "")
                      + self.step(stage == slow)
                      + (f"change(&{queues[stage]}, 1);" if stage < count - 1 else ""))
            for stage in range(count)])

    def team(self, is_guilty):
        barrier, count = self.define(";", "static pthread_barrier_t {}"), self.chance.randint(3, 9)
        body = (f"{self.step(False)} if (i % {count} == (long)argument) {self.step(is_guilty)}"
                f"pthread_barrier_wait(&{barrier});")
        return self.together([self.loop(body)] * count,
                             f"pthread_barrier_init(&{barrier}, NULL, {count});")


class Generated(WaitingTest):
    def try_seeds(self, seeds):
        for seed in seeds:
            with self.subTest(seed=seed):
                source = self.scratch.dir / f"made{seed}.c"
                source.write_text(Program(seed).text)
                self.record(source)
                self.assertEqual(self.first_line(), site(source, "guilty")[1], self.text("report"))

    def test_some(self):
        self.try_seeds(range(8))

    @pytest.mark.large
    def test_more(self):
        self.try_seeds(range(8, 50))
