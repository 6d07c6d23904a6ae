#include "daemon/service/store/store_names.h"
#include "tests/unit/suite.h"

#include <string.h>

START_TEST(every_byte_survives_and_gives_one_plain_name)
{
	for (int byte = 1; byte < 256; byte++) {
		char service[] = { (char)byte, 'x', (char)byte, '\0' };
		struct file_name name = name_service_folder(service), read;
		uid_t uid;
		ck_assert_ptr_null(strpbrk(name.text, "/ \n*$~"));
		ck_assert_ptr_null(strchr(".-@", name.text[0]));
		ck_assert(!read_user_folder(name.text, &uid));
		ck_assert(read_service_folder(name.text, &read));
		ck_assert_str_eq(read.text, service);
	}
}
END_TEST

START_TEST(names_that_are_cut_short_stay_apart)
{
	char service[1000] = "";
	memset(service, '/', sizeof service - 1);
	struct file_name first = name_service_folder(service), read;
	service[sizeof service - 2] = 'x';
	struct file_name second = name_service_folder(service);
	ck_assert_str_ne(first.text, second.text);
	ck_assert(read_service_folder(first.text, &read));
}
END_TEST

START_TEST(other_names_are_not_taken_for_ours)
{
	static const char *const folders[] = { "",   ".",   "..", ".push", "a b",
					       "a%", "a%4", "a~", "@1" };
	static const char *const files[] = { "20261225T120000Z-1.pb.gz",
					     "20261325T120000Z-000000001.pb.gz",
					     "20261225T120000Z-000000001.pb.gz~",
					     "99991225T120000Z-000000001.pb.gz", "x" };
	struct file_name service;
	int64_t start_ns;
	uid_t uid;
	for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
		ck_assert_msg(!read_service_folder(folders[i], &service), "%s", folders[i]);
	for (size_t i = 0; i < sizeof files / sizeof *files; i++)
		ck_assert_msg(!read_window_name(files[i], &start_ns), "%s", files[i]);
	ck_assert(!read_user_folder("@01", &uid) && !read_user_folder("@", &uid) &&
		  !read_user_folder("@4294967296", &uid));
	ck_assert(read_window_name("19700101T000102Z-000000003.pb.gz", &start_ns));
	ck_assert_int_eq(start_ns, 62000000003);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_byte_survives_and_gives_one_plain_name);
	tcase_add_test(tests, names_that_are_cut_short_stay_apart);
	tcase_add_test(tests, other_names_are_not_taken_for_ours);
}
