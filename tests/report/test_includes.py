"""The check that keeps the folders' dependencies one-way."""
import subprocess

from support import ROOT, SleepyTest


class Includes(SleepyTest):
    def is_allowed(self, file, header):
        self.save(f"#include <sys/stat.h>\n#include {header}\n".encode(), file)
        done = subprocess.run([ROOT / "scripts/check-includes", file], cwd=self.folder,
                              capture_output=True, text=True)
        self.assertEqual(f"{file}:2:" in done.stdout, done.returncode != 0, done.stderr)
        return done.returncode == 0

    def test_allowed_directions(self):
        self.assertTrue(self.is_allowed("sampler/wrap/a.c", '"unwind/walk.h"'))
        self.assertTrue(self.is_allowed("cli/a.c", '"cli/a.h"'))
        self.assertTrue(self.is_allowed("tests/a.c", '"sampler/a.h"'))

    def test_other_directions(self):
        self.assertFalse(self.is_allowed("sampler/a.c", '"formats/profile.h"'))
        self.assertFalse(self.is_allowed("common/a.h", "<daemon/a.h>"))
        self.assertFalse(self.is_allowed("formats/a.c", '"common/../cli/a.h"'))
