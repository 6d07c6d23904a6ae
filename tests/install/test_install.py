"""Installs from a clone and from the package, outside the checkout, and uses what was installed.

The clone is of the working tree as it stands. The machine's own folders are never written.
"""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "LANG": "C.UTF-8"}
AS_USER = "setpriv --reuid=65534 --regid=65534 --clear-groups" if os.geteuid() == 0 else ""
MAKE = f"make -s -j{os.cpu_count()} WERROR=1"
SYSTEM_FILES = "find /usr/local /usr/bin /usr/lib/systemd /usr/lib/*-gnu /usr/include " \
    "/usr/share/{doc,man,zsh,bash-completion} /etc -maxdepth 4 -name '*sleepy*' 2>/dev/null || :"


def shell(script, cwd, wrapper=()):
    done = subprocess.run([*wrapper, "bash", "-euo", "pipefail", "-c", script], cwd=cwd, text=True,
                          env=ENVIRONMENT, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise AssertionError(f"{script}\nfailed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class FromAClone(unittest.TestCase):
    """Subclasses build it in their own way."""

    @classmethod
    def setUpClass(cls):
        cls.top = Path(tempfile.mkdtemp(prefix="sleepy-install-"))
        cls.addClassCleanup(shutil.rmtree, cls.top)
        cls.top.chmod(0o755)
        shell(f"""git init -q origin
            git -C origin --work-tree='{ROOT}' add --all
            git -C origin -c user.name=test -c user.email=test@localhost commit -qm test
            git clone -q "file://$PWD/origin" clone
            cp clone/tests/install/main_job clone/examples/{{insertion_sort.c,truth.h}} .
            """, cls.top)
        cls.clone = cls.top / "clone"
        cls.version = re.search(r'"(.*)"', (ROOT / "common/version.h").read_text())[1]

    def new_folder(self):
        folder = Path(tempfile.mkdtemp(dir=self.top))
        folder.chmod(0o777)
        return folder

    def try_on_a_system(self, install, check, uninstall):
        """The clone is out of sight while the main job runs."""
        job = self.new_folder()
        shell(f"""before=$({SYSTEM_FILES})
            {install}
            {check}
            mount -t tmpfs hidden '{self.clone}'
            (cd {job} && {AS_USER} ../main_job ../insertion_sort.c)
            umount '{self.clone}'
            {uninstall}
            diff <(echo "$before") <(echo "$({SYSTEM_FILES})")
            """, self.top, [HERE / "private_system", self.new_folder()])
        for report in ("preloaded.txt", "recorded.txt"):
            self.assertRegex((job / report).read_text(), r"insertion_sort +insertion_sort\.c:\d+")
        self.assertEqual((job / "version.txt").read_text().strip(), self.version)


class MakeInstall(FromAClone):
    MAKE = f"{MAKE} CC=clang CFLAGS='-O1 -g -flto' CPPFLAGS=-D_FORTIFY_SOURCE=2 " \
        "LDFLAGS=-Wl,--build-id=0xc0ffee42"

    def make(self, arguments):
        return shell(f"{self.MAKE} {arguments}", self.clone)

    def test_under_usr_local_the_preload_works_by_its_name(self):
        self.make("all")
        self.try_on_a_system(
            f"(umask 077 && {self.MAKE} -C clone install)",
            "grep -q ^ExecStart=/usr/local/bin/sleepyd /usr/local/lib/systemd/*/sleepyd.service",
            f"{self.MAKE} -C clone uninstall")

    def test_the_users_compiler_and_flags_are_used(self):
        self.make("all")
        for name in ("sleepy", "sleepyd", "libsleepy.so"):
            facts = shell(f"readelf --notes --string-dump=.comment build/{name}", self.clone)
            self.assertIn("clang version", facts)
            self.assertIn("Build ID: c0ffee42", facts)

    def test_destdir_is_left_out_of_the_files_and_an_edited_configuration_stays(self):
        stage = self.new_folder() / "my stage"
        where = f"DESTDIR='{stage}' PREFIX=/usr LIBDIR=/usr/lib64"
        self.assertEqual(self.make(f"install {where}"), "")
        self.assertLessEqual(
            {"usr/bin/sleepy", "usr/bin/sleepyd", "usr/lib64/libsleepy.so", "usr/include/sleepy.h",
             "usr/share/bash-completion/completions/sleepy", "etc/sleepy/sleepyd.conf",
             "usr/lib/systemd/system/sleepyd.socket", "usr/lib/systemd/user/sleepyd.service"},
            files_under(stage))
        self.assertEqual(shell("grep -rl 'my.* stage' . || :", stage), "")
        (stage / "etc/sleepy/sleepyd.conf").write_text("# Mine.\n")
        self.make(f"install {where}")
        self.make(f"uninstall {where}")
        self.assertEqual(files_under(stage), {"etc/sleepy/sleepyd.conf"})
        self.assertEqual((stage / "etc/sleepy/sleepyd.conf").read_text(), "# Mine.\n")

    def test_any_other_prefix_works_and_tells_the_librarys_path(self):
        home = self.new_folder()
        said = self.make(f"install PREFIX='{home}/a&b/' LDCONFIG=")
        preload = re.search(r"(LD_PRELOAD=\S+) \./app", said)[1]
        shell(f"""{preload} SLEEPY_OUTPUT=first.pb.gz /bin/true
            'a&b/bin/sleepy' record -q -o second.pb.gz -- /bin/true
            test -s first.pb.gz -a -s second.pb.gz""", home)
        self.assertIn(f"ExecStart={home}/a&b/bin/sleepyd",
                      (home / "a&b/lib/systemd/user/sleepyd.service").read_text())


class Package(FromAClone):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        shell(f"DEBEMAIL='A/B & C <abc@example.org>' {MAKE} deb", cls.clone)
        cls.package = cls.clone / f"build/sleepy_{cls.version}_amd64.deb"
        cls.content = cls.top / "content"
        shell(f"dpkg-deb --raw-extract {cls.package} content", cls.top)

    def test_it_installs_works_and_goes(self):
        self.try_on_a_system(
            f"dpkg --install {self.package} 2>dpkg.log || {{ tail dpkg.log; false; }}",
            "test ! -e /etc/systemd && test -f /etc/sleepy/sleepyd.conf && dpkg --verify sleepy",
            "dpkg --purge sleepy 2>dpkg.log")

    def test_whoever_builds_it_is_its_maintainer(self):
        self.assertEqual(shell(f"dpkg-deb --field {self.package} Maintainer", self.top),
                         "A/B & C <abc@example.org>\n")

    def test_it_depends_on_every_library_that_it_loads(self):
        control = (self.content / "DEBIAN/control").read_text()
        binaries = "usr/bin/* usr/lib/*/libsleepy.so"
        linked = re.findall(r"NEEDED.*\[(.*)\]", shell(f"readelf -d {binaries}", self.content))
        depends = re.search("^Depends:(.*)", control, re.M)[1]
        loaded = re.findall(r"lib(?:capstone|curl|microhttpd)\.so\.\d+",
                            shell(f"strings {binaries}", self.content))
        self.assertEqual(len(set(loaded)), 3)
        for library in {*linked, *loaded}:
            owners = shell(f"dpkg --search '*/x86_64-linux-gnu/{library}'", self.top)
            self.assertRegex(depends, rf" {re.escape(owners.split(':')[0])}\b")

    def test_its_programs_are_hardened_and_hold_no_lgpl_table(self):
        for name in ("sleepy", "sleepyd"):
            facts = shell(f"readelf --wide --dynamic --syms build/deb/{name}", self.clone)
            for sign in ("BIND_NOW", "__stack_chk_fail", "printf_chk"):
                self.assertIn(sign, facts)
            self.assertNotIn("_sch_toupper", facts)  # It would come with libiberty's safe-ctype.o.
