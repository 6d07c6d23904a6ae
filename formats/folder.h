/* formats/folder.h: the profiles in and below a folder, told by the endings of their names. The
 * folder may be a store that sleepyd is writing to. */
#pragma once
#include "common/memory.h"
#include "formats/stretch.h"

/* An end that is 0 is open. */
struct time_span {
	int64_t since_unix_ns, until_unix_ns;
	/* A file that cannot be cut must have its middle within, so that no two spans share it. */
	bool by_middle;
};

/* Fails if the ends are the wrong way round. One moment as both stands for what holds it. The
 * names are the user's for the two ends. */
MUST_CHECK bool time_span_check(struct time_span *span, const char *since, const char *until,
				struct error *err);

/* All zeros chooses every file. */
struct file_choice {
	struct time_span span;
	ARRAY(const char *) services; /* Globs, of which any may match. */
	struct stretch stretch;
	bool are_runs; /* Then the stretch counts from each file's own start, but in a store. */
	bool drops_timeline; /* It is dear to merge. */
	/* NULL if the caller needs the timeline or the ids of threads. Otherwise a long range of a
	 * store is read from its sums, and this makes one of the part of a window that lies in
	 * `stretch`. */
	struct profile *(*sum_up)(const struct profile *window, struct interval stretch);
};

bool file_choice_has_service(const struct file_choice *choice, const char *service);

struct listed_file {
	char *path;
	bool is_window;		/* Of a store. */
	bool is_service_chosen; /* As its folder's name shows. */
	bool is_summed;
};

/* Starts zeroed. */
struct folder_listing {
	ARRAY(struct listed_file) files; /* In the order of their names. */
	size_t passed_over;		 /* Windows whose paths rule them out. */
	ARRAY(char *) other_services;	 /* Those that were not chosen. */
	ARRAY(char *) forbidden;	 /* Folders that this user may not read. */
};

bool is_folder(const char *path);

/* Leaves out what is hidden, and the windows that cannot be among the chosen. A folder without any
 * profile is an error. The caller frees `out` in either case. */
MUST_CHECK bool folder_list(const char *folder, const struct file_choice *choice,
			    struct folder_listing *out, struct error *err);
void folder_listing_free(struct folder_listing *listing);
