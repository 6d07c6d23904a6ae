#include "common/cleanup.h"
#include "common/file.h"
#include "common/memory.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static char *folder;
static struct error err;

static void enter_new_folder(void)
{
	folder = xasprintf("%s/sleepy-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	ck_assert_ptr_nonnull(mkdtemp(folder));
	ck_assert_int_eq(chdir(folder), 0);
}

static void remove_folder(void)
{
	unlink("out");
	unlink("target");
	ck_assert_msg(rmdir(folder) == 0, "a temporary file was left in %s", folder);
	free(folder);
}

static bool write_text(const char *path, const char *text)
{
	return file_write(path, (struct bytes){ (uint8_t *)text, strlen(text) }, FILE_SYNCED, &err);
}

static void assert_holds(const char *path, const char *text)
{
	struct bytes content;
	ck_assert(file_read(path, strlen(text), &content, &err));
	ck_assert_uint_eq(content.size, strlen(text));
	ck_assert_mem_eq(content.data, text, content.size);
	free(content.data);
}

static mode_t mode_of(const char *path)
{
	struct stat file;
	ck_assert_int_eq(lstat(path, &file), 0);
	return file.st_mode;
}

START_TEST(a_file_is_private_and_is_replaced_whole_with_its_mode)
{
	umask(027);
	ck_assert(write_text("out", "old"));
	ck_assert_uint_eq(mode_of("out"), S_IFREG | 0600);
	chmod("out", 0664);
	AUTO_CLOSE int reader = open("out", O_RDONLY);
	ck_assert(write_text("out", "newer"));
	assert_holds("out", "newer");
	ck_assert_uint_eq(mode_of("out"), S_IFREG | 0664);
	char seen[8] = "";
	ck_assert_int_eq(read(reader, seen, sizeof seen), 3);
}
END_TEST

START_TEST(a_failed_write_keeps_the_old_file)
{
	ck_assert(write_text("out", "old"));
	signal(SIGXFSZ, SIG_IGN);
	struct rlimit usual;
	ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4, usual.rlim_max });
	bool written = write_text("out", "much longer");
	setrlimit(RLIMIT_FSIZE, &usual);
	ck_assert(!written);
	ck_assert_str_eq(err.message, "cannot write out: File too large");
	assert_holds("out", "old");
}
END_TEST

START_TEST(a_symlink_stays_and_its_target_is_replaced_whole)
{
	ck_assert_int_eq(symlink("target", "out"), 0);
	ck_assert(write_text("out", "longer"));
	AUTO_CLOSE int reader = open("target", O_RDONLY);
	ck_assert(write_text("out", "new"));
	ck_assert(S_ISLNK(mode_of("out")));
	assert_holds("target", "new");
	char seen[8] = "";
	ck_assert_int_eq(read(reader, seen, sizeof seen - 1), strlen("longer"));
}
END_TEST

START_TEST(a_relative_link_starts_from_its_own_folder)
{
	ck_assert_int_eq(mkdir("inner", 0700), 0);
	ck_assert_int_eq(symlink("inner/link", "out"), 0);
	ck_assert_int_eq(symlink("../target", "inner/link"), 0);
	ck_assert(write_text("out", "new"));
	assert_holds("target", "new");
	ck_assert_int_eq(unlink("inner/link"), 0);
	ck_assert_int_eq(rmdir("inner"), 0);
}
END_TEST

START_TEST(a_loop_of_links_is_an_error)
{
	ck_assert_int_eq(symlink("out", "out"), 0);
	ck_assert(!write_text("out", "new"));
	ck_assert_str_eq(err.message, "cannot write out: Too many levels of symbolic links");
}
END_TEST

START_TEST(an_open_descriptor_is_written_through)
{
	AUTO_CLOSE int fd = open("out", O_RDWR | O_CREAT, 0600);
	AUTO_FREE char *path = xasprintf("/dev/fd/%d", fd);
	ck_assert(write_text(path, "new"));
	char seen[8] = "";
	ck_assert_int_eq(read(fd, seen, sizeof seen), 3);
}
END_TEST

START_TEST(a_fifo_is_written_through)
{
	ck_assert_int_eq(mkfifo("out", 0600), 0);
	AUTO_CLOSE int reader = open("out", O_RDONLY | O_NONBLOCK);
	ck_assert(write_text("out", "new"));
	char seen[8] = "";
	ck_assert_int_eq(read(reader, seen, sizeof seen), 3);
	ck_assert(S_ISFIFO(mode_of("out")));
}
END_TEST

START_TEST(errors_name_the_file)
{
	ck_assert(!write_text("gone/out", "new"));
	ck_assert_str_eq(err.message, "cannot write gone/out: No such file or directory");
	struct bytes content;
	ck_assert(!file_read("/dev/zero", 10, &content, &err));
	ck_assert_str_eq(err.message, "/dev/zero: larger than the limit of 10 bytes");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, enter_new_folder, remove_folder);
	tcase_add_test(tests, a_file_is_private_and_is_replaced_whole_with_its_mode);
	tcase_add_test(tests, a_failed_write_keeps_the_old_file);
	tcase_add_test(tests, a_symlink_stays_and_its_target_is_replaced_whole);
	tcase_add_test(tests, a_relative_link_starts_from_its_own_folder);
	tcase_add_test(tests, a_loop_of_links_is_an_error);
	tcase_add_test(tests, an_open_descriptor_is_written_through);
	tcase_add_test(tests, a_fifo_is_written_through);
	tcase_add_test(tests, errors_name_the_file);
}
