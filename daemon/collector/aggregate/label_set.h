/* daemon/collector/aggregate/label_set.h: the labels that a program has given a sample, each set
 * kept once. NULL is the empty set. */
#pragma once
#include "common/hash_table.h"
#include "common/text.h"

struct label_set {
	size_t references;
	UT_hash_handle hh;
	char text[]; /* Keys and values by turns, each with its NUL, and then one more. */
};

struct label_set *label_set_of(const char *text); /* Returns a reference. */
void label_set_hold(struct label_set *set);
void label_set_release(struct label_set *set);
