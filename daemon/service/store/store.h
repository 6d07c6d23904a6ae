/* daemon/service/store/store.h: the layout of the service's folder. A window is
 * FOLDER/SERVICE/START.pb.gz, or under a root collector FOLDER/@UID/SERVICE/START.pb.gz, which
 * belongs to that user. Their sums (formats/sum_name.h) lie beside them.
 *
 * Below FOLDER no symlink is followed. All of this waits for the disk. */
#pragma once
#include "common/file.h"
#include "daemon/service/window.h"

/* Creates the folder and those above it, and checks that it can be written. */
MUST_CHECK bool store_open(const char *folder, struct error *err);

/* Writes and syncs `content` as the window's file. The process becomes the window's user. */
MUST_CHECK bool store_write(const char *folder, const struct window *window, struct bytes content,
			    struct error *err);

/* The same for a sum, whose path is within the folder. */
MUST_CHECK bool store_write_sum(const char *folder, const char *path, struct user owner,
				struct bytes content, struct error *err);

struct stored_window {
	uid_t uid;
	const char *service;
	const char *path; /* Within the folder. */
	int64_t start_unix_ns, written_unix_ns, size;
};

/* Visits the regular files that have a window's name, in no order. The window is lent. */
void store_list(const char *folder,
		void (*visit)(void *context, const struct stored_window *window), void *context);
/* The same for the sums too, whose start is 0. It removes what killed writers have left. */
void store_take_stock(const char *folder,
		      void (*visit)(void *context, const struct stored_window *window),
		      void *context);
/* These take only a path that those could give. */
int store_open_file(const char *folder, const char *path);    /* -1 on failure. */
bool store_remove_file(const char *folder, const char *path); /* And its folder, if empty. */
