/* common/hash_table.h: uthash, and a way to free a whole table. */
#pragma once
#include <uthash.h>

/* Empties the table, then calls `release` on each of its items. Their handle is named `hh`. */
#define HASH_FREE_ALL(table, release)                     \
	do {                                              \
		__typeof__(table) item_ = (table), next_; \
		HASH_CLEAR(hh, table);                    \
		for (; item_; item_ = next_) {            \
			next_ = item_->hh.next;           \
			release(item_);                   \
		}                                         \
	} while (0)
