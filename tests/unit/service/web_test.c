#include "common/numbers.h"
#include "daemon/service/config/listen_address.h"
#include "daemon/service/config/secret.h"
#include "daemon/service/http/host.h"
#include "tests/unit/suite.h"

START_TEST(only_loopback_addresses_count_as_such)
{
	static const char *const local[] = { "127.0.0.1:1", "127.9.9.9:0", "[::1]:65535",
					     "localhost:80" };
	static const char *const open[] = { ":1", "0.0.0.0:1", "[::]:1", "192.0.2.127:1",
					    "[2001:db8::1]:1" };
	union web_address address;
	struct error err;
	for (size_t i = 0; i < COUNT_OF(local); i++)
		ck_assert(web_address_parse(local[i], &address, &err) &&
			  web_address_is_loopback(&address));
	for (size_t i = 0; i < COUNT_OF(open); i++)
		ck_assert(web_address_parse(open[i], &address, &err) &&
			  !web_address_is_loopback(&address));
}
END_TEST

START_TEST(malformed_addresses_are_refused)
{
	static const char *const bad[] = {
		"",	  "80",	  "127.0.0.1", "127.0.0.1:",	  ":-1",	   ":65536", ":80x",
		"::1:80", "[:80", "[]:80",     "name.example:80", "[127.0.0.1]:80"
	};
	union web_address address;
	struct error err;
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		ck_assert_msg(!web_address_parse(bad[i], &address, &err), "%s", bad[i]);
}
END_TEST

START_TEST(hosts_are_addresses_or_listed_names)
{
	static const char globs[] = ",one.example, *.fleet.example";
	static const char *const known[] = { "127.0.0.1",   "192.0.2.1:80",    "[::1]",
					     "[::1]:80",    "LocalHost:1",     "localhost.",
					     "ONE.example", "a.fleet.example:" };
	static const char *const unknown[] = { "",
					       ":80",
					       "[",
					       "[::1",
					       "[::1].example",
					       "[one.example]",
					       "localhost.example",
					       "localhost:80.example",
					       "127.0.0.1.example",
					       "none.example",
					       "fleet.example" };
	for (size_t i = 0; i < COUNT_OF(known); i++)
		ck_assert_msg(web_host_is_known(known[i], globs), "%s", known[i]);
	for (size_t i = 0; i < COUNT_OF(unknown); i++)
		ck_assert_msg(!web_host_is_known(unknown[i], globs), "%s", unknown[i]);
}
END_TEST

START_TEST(only_the_whole_secret_equals_it)
{
	static const char *const guesses[] = { "", "a", "ab", "abd", "xbc", "abca", "abcabc" };
	ck_assert(secret_equals("abc", "abc"));
	for (size_t i = 0; i < COUNT_OF(guesses); i++)
		ck_assert(!secret_equals("abc", guesses[i]));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, only_loopback_addresses_count_as_such);
	tcase_add_test(tests, malformed_addresses_are_refused);
	tcase_add_test(tests, hosts_are_addresses_or_listed_names);
	tcase_add_test(tests, only_the_whole_secret_equals_it);
}
