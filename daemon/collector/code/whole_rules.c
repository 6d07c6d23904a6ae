#include "daemon/collector/code/whole_rules.h"

#include "common/cleanup.h"
#include "common/os/open_file.h"
#include "common/os/subprocess.h"
#include "symbolize/cache/cache_folder.h"
#include "unwind/rule_file.h"

#include <fcntl.h>

enum {
	/* A smaller binary's pages are soon all met. A larger one's would not fit a process's
	   table. */
	FEWEST_PAGES = 128,
	MOST_PAGES = RULE_TABLE_SLOTS / 2,
	LARGEST_FILE_MIB = 16,
	FEW_MISSES = 4,
	PAGES_PER_MISS = 1500,
};

static bool is_open;
static struct subprocess *learner;
static struct binary *learned; /* Held meanwhile. */

void whole_rules_open(void)
{
	is_open = true;
}

void whole_rules_close(void)
{
	is_open = false;
	if (learner)
		subprocess_cancel(TAKE(learner));
	binary_release(TAKE(learned));
}

size_t whole_rules_pages(const struct binary *binary)
{
	uint64_t pages = (binary->end - binary->start) / RULE_PAGE_BYTES;
	return is_open && binary->fd >= 0 && pages >= FEWEST_PAGES && pages <= MOST_PAGES ? pages
											  : 0;
}

static int open_in_cache(const struct binary *binary, int flags)
{
	AUTO_FREE char *name = xasprintf("%s.rules", binary->build_id);
	return *binary->build_id ? cache_folder_open_file(name, flags) : -1;
}

static void take_file(struct binary *binary, int fd)
{
	struct bytes file = { 0 };
	struct error unused;
	if (fd >= 0 && open_file_read(fd, 0, LARGEST_FILE_MIB, &file, &unused) &&
	    rule_file_is_valid(file, binary->start - binary->bias, binary->end - binary->bias))
		binary->whole_rules = file;
	else
		free(file.data);
}

struct bytes whole_rules_find(struct binary *binary)
{
	if (!binary->has_sought_rules && whole_rules_pages(binary)) {
		binary->has_sought_rules = true;
		AUTO_CLOSE int fd = open_in_cache(binary, O_RDONLY);
		take_file(binary, fd);
	}
	return binary->whole_rules;
}

/* A reader that meets half a file goes by its checksum. */
static bool learn(void *context, int output, struct error *err)
{
	struct binary *binary = context;
	struct bytes file = rule_file_build(binary_rules(binary), binary->start - binary->bias,
					    binary->end - binary->bias);
	bool is_sound = binary_is_intact(binary) && !binary->problem;
	AUTO_CLOSE int kept = is_sound ? open_in_cache(binary, O_WRONLY | O_CREAT | O_TRUNC) : -1;
	if (kept >= 0)
		file_write_all(kept, file);
	bool is_done = is_sound && open_file_write(output, file.data, file.size, err);
	free(file.data);
	return is_done;
}

static void on_learned(void *binary, int output, const char *failure)
{
	learner = NULL;
	if (!failure)
		take_file(binary, output);
	binary_release(TAKE(learned));
}

void whole_rules_note_miss(struct binary *binary)
{
	size_t pages = whole_rules_pages(binary);
	if (!pages || ++binary->misses < FEW_MISSES + pages / PAGES_PER_MISS || learner ||
	    binary->has_learned_rules || whole_rules_find(binary).data)
		return;
	binary->has_learned_rules = true;
	binary_hold(learned = binary);
	learner = subprocess_start(&(struct subprocess_order){ .user = user_self(),
							       .work = learn,
							       .on_done = on_learned,
							       .context = binary,
							       .fds = &binary->fd,
							       .fd_count = 1,
							       .gives_way = true });
}
