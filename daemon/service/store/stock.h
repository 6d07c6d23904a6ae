/* daemon/service/store/stock.h: the files that one user has in the store. */
#pragma once
#include "common/hash_table.h"
#include "common/memory.h"

#include <sys/types.h>

struct stocked_file {
	char *path; /* Within the store. */
	int64_t written_unix_ns, size;
};

struct stock {
	uid_t uid;
	ARRAY(struct stocked_file) windows, sums; /* The first by age. */
	size_t next;				  /* The windows before it have been dealt with. */
	int64_t bytes;
	UT_hash_handle hh;
};
