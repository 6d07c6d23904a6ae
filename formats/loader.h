/* formats/loader.h: the loader's state. loader.c cuts and merges what it is given, and load.c finds
 * and reads that. Others use load.h. */
#pragma once
#include "common/key_set.h"
#include "formats/load.h"
#include "formats/profile/merge.h"
#include "formats/time_set.h"

struct loader {
	const struct file_choice *choice;
	struct provenance *provenance;
	struct profile *merged;
	struct profile_merger *merger;
	struct key_set known_lines;
	time_set intervals; /* Of the files that count. */
	bool makes_sum;
	bool has_stretch_to_cut; /* It counts from a start that only all the files tell. */

	struct offshoots *offshoots; /* May be NULL. */
	struct branch {
		struct file_choice choice;
		struct provenance provenance;
		struct loader *loader; /* NULL unless it is wanted, and every file has had one. */
	} branches[MOST_OFFSHOOTS];

	/* For telling what was left out. */
	struct interval passed_over;
	bool has_passed_over_names; /* Of windows, whose times are then not known. */
	bool has_service;	    /* Some file is of a chosen service, whatever its time. */
	struct key_set other_services;
	char other_service_list[256];
	size_t forbidden_count;
	char *first_forbidden;
};

void loader_free(struct loader *loader); /* Without its branches. Accepts NULL. */
void loader_note_other_service(struct loader *loader, const char *service);
char *loader_describe_forbidden(const struct loader *loader); /* The caller frees it. */
