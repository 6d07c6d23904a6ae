/* common/protocol/process_tree.h: how the processes of one tree find their private collector. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define TREE_VARIABLE "SLEEPY_TREE"

enum {
	TREE_TEXT_SIZE = 96,
	/* Descriptors that a private collector is started with. */
	TREE_LISTENER_FD = 3,
	TREE_OUTCOME_FD = 4, /* If `sleepy record` waits for a wire_notice. */
	TREE_STREAM_FD = 5,  /* If the output is one; see common/protocol/output.h. */
	/* Descriptors that wait in a stopped collector's queue count against their user's limit,
	 * usually 1024, which the program must not find used up. */
	LISTEN_BACKLOG = 192,
	MAX_FILES_PER_CONNECTION = 4,
};

struct tree {
	uint64_t name;	      /* Of the abstract socket, which every local user can list... */
	uint64_t token;	      /* ...unlike this, which processes of other users must show. */
	uint64_t destination; /* tree_destination() of the process that started the tree. */
	uint32_t root;	      /* The process whose exit waits for the file; 0 if none does. */
	uint32_t collector;   /* The collector or an ancestor of it, for PR_SET_PTRACER. */
};

/* A descendant that names another output or socket than its tree's is no part of that tree.
 * Either may be NULL. */
uint64_t tree_destination(const char *output, const char *socket_path);

/* The name that a tree has, unless it was taken. By it a child of the root finds the collector even
 * without the variable, which Go's runtime, for one, does not pass on. */
uint64_t tree_usual_name(uint32_t root, uint64_t destination);

/* Writes `SLEEPY_TREE=...`. */
void tree_format(const struct tree *tree, char assignment[TREE_TEXT_SIZE]);
bool tree_parse(const char *value, struct tree *tree);
socklen_t tree_address(const struct tree *tree, struct sockaddr_un *address);
