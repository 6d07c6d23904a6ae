/* daemon/service/push/client.h: Pyroscope's /ingest, through libcurl. */
#pragma once
#include "daemon/service/config/config.h"
#include "daemon/service/push/parts.h"

/* Where to push, and as whom. Its files are read once, while there are the rights to. */
struct push_target {
	char *url;
	char *shown; /* Without anything that could be a secret. */
	char *user, *password, *tenant;
	struct bytes authorities; /* Empty for the system's. */
	bool is_loopback;
};

/* `out` starts zeroed, and the caller frees it in either case. */
MUST_CHECK bool push_target_read(const struct config *config, struct push_target *out,
				 struct error *err);
void push_target_free(struct push_target *target);

/* The rest blocks, and is for a subprocess. A client keeps its connection between parts. */
struct push_client;

MUST_CHECK bool push_client_open(const struct push_target *target, struct push_client **out,
				 struct error *err);
void push_client_close(struct push_client **client); /* Accepts NULL there. */

struct push_answer {
	enum {
		PUSH_ACCEPTED,
		PUSH_REFUSED,	  /* For good. */
		PUSH_TRY_AGAIN,	  /* 408, 429, 5xx, or no answer to a request that was sent. */
		PUSH_UNREACHABLE, /* Nothing was sent. */
	} verdict;
	int64_t retry_after_ns; /* What the server asked for, or 0. */
};

/* `why` is set unless the part was accepted. */
struct push_answer push_client_send(struct push_client *client, const char *series,
				    const struct push_part *part, struct error *why);
