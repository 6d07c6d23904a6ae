#include "common/cleanup.h"
#include "formats/profile/names.h"
#include "formats/profile/pattern.h"
#include "tests/unit/suite.h"

START_TEST(names_are_taken_apart)
{
	static const char *const names[][3] = {
		{ "main", "main", "" },
		{ "int ns::Vec<int, a::b>::at(long) const", "ns::Vec::at", "ns::Vec" },
		{ "A::operator<<(B const&)", "A::operator<<", "A" },
		{ "A<B>::operator()", "A::operator()", "A" },
		{ "A::operator new[]", "A::operator new[]", "A" },
		{ "A::f(int) const::{lambda(int)#1}::operator()",
		  "A::f::{lambda(int)#1}::operator()", "A" },
		{ "(anonymous namespace)::A::f[abi:cxx11]", "A::f", "A" },
		{ "<a::B<T> as c::D>::e", "a::B::e", "a::B" },
		{ "net/http.(*conn).serve", "net/http::conn::serve", "net/http::conn" },
		{ "parse.part.0", "parse", "" },
		{ "parse.__uniq.12.cold", "parse", "" },
		{ "org.Mail.part", "org::Mail::part", "org::Mail" },
		{ "libc.so.6+0x1f", "libc.so.6+0x1f", "" },
		{ "[frames omitted]", "[frames omitted]", "" },
		{ "A::f<(", "A::f", "A" },
		{ "", "", "" },
	};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *plain = name_plain(names[i][0]), *class = name_class(names[i][0]);
		ck_assert_str_eq(plain, names[i][1]);
		ck_assert_str_eq(class, names[i][2]);
	}
}
END_TEST

START_TEST(long_names_are_shortened)
{
	AUTO_FREE char *method = name_shortened("std::map<K, std::less<K> >::operator<");
	ck_assert_str_eq(method, "std::map<>::operator<");
	AUTO_FREE char *imported = name_shortened("example.org/db/table.(*Block).Insert");
	ck_assert_str_eq(imported, "table.(*Block).Insert");
}
END_TEST

static bool matches(const char *text, const char *name)
{
	AUTO(profile_release) struct profile *profile = profile_create();
	uint32_t function = profile_add_function(profile, &(struct function){ .name = name });
	profile_add_location(profile, &(struct location){ 0, PROFILE_NO_MAPPING, function, 0 });
	AUTO(pattern_free) struct pattern pattern = { 0 };
	struct error err;
	ck_assert(pattern_parse(text, &pattern, &err));
	bool is_marked = false;
	return pattern_mark(&pattern, profile, &is_marked) && is_marked;
}

START_TEST(patterns_match_whole_names)
{
	ck_assert(matches("Frame::", "ui::Frame<int>::Inner::draw(int)"));
	ck_assert(matches("Frame<int>::", "ui::Frame<int>::draw"));
	ck_assert(matches("draw(int)", "Frame::draw(int)"));
	ck_assert(matches("Frame::operator[]", "Frame::operator[]"));
	ck_assert(matches("file::open", "file::open"));
	ck_assert(matches("serve", "net/http.(*conn).serve"));
	ck_assert(matches("[lost]", "[lost]"));
	ck_assert(matches("::draw", "draw"));
	ck_assert(matches("strcmp", "strcmp@plt"));
	ck_assert(matches("memmove", "__memmove_avx_unaligned_erms"));

	ck_assert(!matches("::draw", "Frame::draw"));
	ck_assert(!matches("Frame::", "FrameLayout::draw"));
	ck_assert(!matches("Frame::", "MainFrame::draw"));
	ck_assert(!matches("*Frame::", "std::sort<Frame::Less>"));
	ck_assert(!matches("Frame::", "draw(Frame::Mode)"));
	ck_assert(!matches("Frame<int>::", "Frame<long>::draw"));
	ck_assert(!matches("draw", "redraw"));
}
END_TEST

START_TEST(a_bare_frame_is_matched)
{
	const char *const texts[] = { "Frame::", "_ZN5Frame4drawEv", "file:ui/*.cc", "module:libui",
				      "/dr.w/" };
	struct function draw = { "Frame::draw", "_ZN5Frame4drawEv", "/src/ui/frame.cc", 0 };
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		AUTO(pattern_free) struct pattern pattern = { 0 };
		struct error err;
		ck_assert(pattern_parse(texts[i], &pattern, &err));
		ck_assert(pattern_matches(&pattern, &draw, "/lib/libui.so.1"));
		ck_assert(!pattern_matches(&pattern, &(struct function){ 0 }, NULL));
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, names_are_taken_apart);
	tcase_add_test(tests, long_names_are_shortened);
	tcase_add_test(tests, patterns_match_whole_names);
	tcase_add_test(tests, a_bare_frame_is_matched);
}
