#include "common/numbers.h"
#include "symbolize/names/demangle.h"
#include "tests/unit/suite.h"

static const struct {
	const char *symbol, *function, *signature; /* No signature: the same as the function. */
} cases[] = {
	{ "main", "main", NULL },
	{ "sort.isra.0.cold", "sort", NULL },
	{ "sort.constprop.0.lto_priv.0", "sort", NULL },
	{ "sort.part.0", "sort", NULL },
	{ "sort.llvm.1234567", "sort", NULL },
	{ "sort._omp_fn.1.cold", "sort._omp_fn.1", NULL },
	{ "bytes.partition", "bytes.partition", NULL },
	{ "runtime.clone", "runtime.clone", NULL },
	{ "main.part.func1", "main.part.func1", NULL },
	{ "pthread_cond_wait@@GLIBC_2.3.2", "pthread_cond_wait", NULL },
	{ "__GI_strstr", "strstr", NULL },
	{ "_Znot_mangled", "_Znot_mangled", NULL },
	{ "__solver_MOD_relax", "solver::relax", NULL },
	{ "__IS_MOD_SET", "__IS_MOD_SET", NULL },
	{ "_ZN5Frame4SwapEi.cold", "Frame::Swap", "Frame::Swap(int)" },
	{ "_ZNK5Frame4sizeEv@@LIB_1", "Frame::size", "Frame::size() const" },
	{ "_ZN5FrameclEi", "Frame::operator()", "Frame::operator()(int)" },
	{ "_Z5twiceIlET_S0_", "twice<long>", "twice<long>(long)" },
	{ "_Z4nameB5cxx11v", "name", "name[abi:cxx11]()" },
	{ "_Z4workv._omp_fn.0", "work._omp_fn.0", "work()._omp_fn.0" },
	{ "_ZN12_GLOBAL__N_13runEv", "(anonymous namespace)::run", "(anonymous namespace)::run()" },
	{ "_ZZNK1A1fEiENKUlcE_clEc", "A::f::{lambda#1}::operator()",
	  "A::f(int) const::{lambda(char)#1}::operator()(char) const" },
	{ "_ZThn8_N1A1fEi", "non-virtual thunk to A::f", "non-virtual thunk to A::f(int)" },
	{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.99", "core::fmt::write", NULL },
	{ "_ZN29_$LT$a..B$u20$as$u20$a..C$GT$4part17h0123456789abcdefE", "<a::B as a::C>::part",
	  NULL },
	{ "_RNvNtCs1234_5crate4grid4step", "crate::grid::step", NULL },
};

START_TEST(symbols_become_readable)
{
	struct function_name name = demangle(cases[_i].symbol);
	ck_assert_str_eq(name.function, cases[_i].function);
	ck_assert_str_eq(name.signature, cases[_i].signature ?: cases[_i].function);
	function_name_free(&name);
}
END_TEST

START_TEST(only_a_mangled_name_is_kept_as_linkage_name)
{
	struct function_name mangled = demangle("_Z1fv.cold"), plain = demangle("f.cold");
	ck_assert_str_eq(mangled.linkage_name, "_Z1fv");
	ck_assert_ptr_null(plain.linkage_name);
	function_name_free(&mangled);
	function_name_free(&plain);
}
END_TEST

START_TEST(an_endlessly_nested_name_stays_mangled)
{
	static char symbol[100000] = "_Z1f";
	memset(symbol + 4, 'P', sizeof symbol - 5);
	struct function_name name = demangle(symbol);
	ck_assert(!strcmp(name.function, symbol));
	function_name_free(&name);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, symbols_become_readable, 0, COUNT_OF(cases));
	tcase_add_test(tests, only_a_mangled_name_is_kept_as_linkage_name);
	tcase_add_test(tests, an_endlessly_nested_name_stays_mangled);
}
