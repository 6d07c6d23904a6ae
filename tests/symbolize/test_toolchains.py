"""Exact frames for each language, compiler and way of building."""
from toolbox import CALLS, FixtureCase, functions, lookup, place, places, symbols

RUSTC = "/usr/bin/rustc"  # Debian's, whatever else is on the path.


def cxx_chains(lambda_name):
    def at(function, start, here):
        return place(function, "names.cpp", start, here)

    local = at("app::local", "int local", "frame.passes * scale")
    return [[at("app::Frame::Frame", "Frame() :", "Frame() :")],
            [at("app::Frame::step", "int step", "probe() + passes"),
             at("app::Frame::swap", "Frame::swap(int", "step() * count")],
            [at("app::Frame::swap", "Frame::swap(const", "probe() + *text")],
            [at("app::twice<int>", "T twice", "value * 2")],
            [local, at("main", "int main", "app::local(frame")],
            [local],
            [at("(anonymous namespace)::Hidden::run", "int run", "probe() - *text")],
            [at(f"with_lambda::{lambda_name}::operator()", "auto add", "probe() + base"),
             at("with_lambda", "int with_lambda", "add(4)")]]


CXX_SIGNATURES = ["app::Frame::Frame()", "app::Frame::step() const",
                  "app::Frame::swap(char const*)", "app::twice<int>(int)",
                  "app::local(app::Frame const&, double)", "app::local(app::Frame const&, double)",
                  "(anonymous namespace)::Hidden::run(char*)"]


class Toolchains(FixtureCase):
    def check(self, command, source, expected):
        program = self.build(command, source)
        return self.assert_places(program, self.probed(program), expected)

    def test_c(self):
        variants = ["-O0", "-O2 -gdwarf-4", "-O2 -gdwarf-5", "-O2 -no-pie -fno-pie", "-O2 -static",
                    "-O2 -flto", "-O2 -gsplit-dwarf -gdwarf-4", "-O2 -gsplit-dwarf -gdwarf-5",
                    "-O2 -gz", "-O2 -gdwarf64", "-O2 -fuse-ld=gold", "-O2 -ffunction-sections"]
        commands = [f"{cc} -g {variant}" for cc in ("gcc", "clang") for variant in variants]
        commands.remove("clang -g -O2 -gdwarf64")
        for command in commands + ["clang -g -O2 -flto=thin -fuse-ld=lld"]:
            with self.subTest(command):
                self.check(command, "calls.c", CALLS)

    def test_a_line_table_that_libdw_may_not_read_is_right_or_named(self):
        """0.192 fails on a 64-bit one of DWARF 5, which only clang writes."""
        program = self.build("clang -g -O2 -gdwarf64", "calls.c")
        chains, problem = lookup(program, self.probed(program))
        if problem:
            self.assertIn("or beyond libdw 0.19", problem)
            self.assertEqual(functions(chains), [[call[0] for call in chain] for chain in CALLS])
        else:
            self.assertEqual(places(chains), CALLS)

    def test_the_c_fixture_has_clones(self):
        names = symbols(self.build("gcc -g -O2"))
        self.assertIn("cloned.constprop.0", names)
        self.assertIn("with_cold_part.cold", names)

    def test_cxx(self):
        variants = ["-O0", "-O2 -gdwarf-4", "-O2 -flto", "-O2 -gsplit-dwarf",
                    "-O2 -fdebug-types-section", "-O2 -gdwarf-4 -fdebug-types-section"]
        for compiler, lambda_name in ("g++", "{lambda:54}"), ("clang++", "$_0"):
            for variant in variants:
                with self.subTest(f"{compiler} {variant}"):
                    chains = self.check(f"{compiler} -g {variant}", "names.cpp",
                                        cxx_chains(lambda_name))
                    self.assertEqual([chain[0].signature for chain in chains[:-1]], CXX_SIGNATURES)
                    self.assertEqual(chains[1][1].linkage_name, "_ZNK3app5Frame4swapEi")

    def test_cxx_without_scopes_is_named_by_symbols(self):
        expected = [chain[-1][0] for chain in cxx_chains("")]
        for command in "g++ -O2", "clang++ -O2 -gline-tables-only":
            with self.subTest(command):
                program = self.build(command, "names.cpp")
                chains, _ = lookup(program, self.probed(program))
                self.assertEqual([chain[-1].function for chain in chains], expected)

    def test_fortran(self):
        def at(function, start, here):
            return place(function, "solver.f90", start, here)

        main = at("heat", "program heat", "probe() + 1")
        relax = at("solver::relax", "subroutine relax", "total + probe()")
        smooth = at("solver::relax::smooth", "subroutine smooth", "total*2")
        self.check("gfortran -g -O0", "solver.f90", [[main], [relax], [smooth]])

        program = self.build("gfortran -g -O2 -flto", "solver.f90")
        chains, _ = lookup(program, self.probed(program))
        self.assertEqual(functions(chains)[2][:3], [smooth[0], relax[0], main[0]])

    def test_fortran_by_symbols(self):
        program = self.build("gfortran -O0", "solver.f90")
        chains, _ = lookup(program, self.probed(program))
        self.assertEqual(functions(chains[:2]), [["MAIN__"], ["solver::relax"]])

    def test_rust(self):
        def at(function, start, here):
            return place(function, "shapes.rs", start, here)

        area = "<shapes::geometry::Square as shapes::geometry::Area>::area"
        for flags, side in [("", "shapes::geometry::Square::side"),
                            ("-Csymbol-mangling-version=v0", "<shapes::geometry::Square>::side")]:
            with self.subTest(flags):
                self.check(f"{RUSTC} -g -O {flags}", "shapes.rs",
                           [[at("shapes::main", "fn main", "let square")],
                            [at(side, "fn side", "crate::probe()"),
                             at(area, "fn area(&self) -> i32 {", "self.side()")]])
