/* daemon/service/store/reader.h: reads stored files for a subprocess that starts as the collector's
 * user. Their content is their owner's choice, so it is decoded with that user's rights and no
 * more. A child that keeps the collector's rights opens each. */
#pragma once
#include "common/os/user.h"
#include "formats/load.h"

/* It starts zeroed, but for the first three. */
struct store_reader {
	const char *folder;
	uid_t owner;
	ARRAY(struct listed_file)
	windows; /* Of one service, the oldest first. The paths are lent. */

	/* Private. */
	sum_places sums;
	int opener;
	bool has_opener;
};

struct user store_user(uid_t owner); /* Who reads and writes for that owner. */

/* Gives up root's rights for good. The caller has no other child until it stops the reader. */
MUST_CHECK bool store_reader_start(struct store_reader *reader, struct error *err);
void store_reader_stop(struct store_reader *reader); /* And frees it. It may be called again. */

/* By its place in the list. Returns a descriptor, or -1 and an errno. */
int store_reader_open(const struct store_reader *reader, size_t index, int *code);
/* *out stays NULL if it has just expired, or is no window after all. */
MUST_CHECK bool store_reader_read(const struct store_reader *reader, size_t index,
				  struct profile **out, struct error *err);
/* As loader_add_sums(). */
void store_reader_add_sums(struct store_reader *reader, struct loader *loader);
