/* daemon/service/workers/worker_launch.h: starts a worker with a client's rights and no more. It is
 * a new image of sleepyd, so it holds none of the supervisor's secrets. */
#pragma once
#include "common/os/proc_status.h"
#include "common/os/user.h"

#include <stdint.h>

#define WORKER_FLAG "--worker"

enum { WORKER_SOCKET_FD = 3 };

struct rights {
	struct user user;
	group_list groups; /* The further ones, in the kernel's order. */
};

struct rights rights_copy(const struct rights *rights);
bool rights_equal(const struct rights *left, const struct rights *right);
void rights_free(struct rights *rights);

/* From the kernel. Fails for a user whom this collector does not serve. */
MUST_CHECK bool rights_for_client(int connection, struct rights *out, struct error *err);
MUST_CHECK bool rights_for_user(struct user user, struct rights *out,
				struct error *err); /* No other groups. */

/* The caller owns `*socket`. `max_memory` binds other users than the collector's own. */
MUST_CHECK bool worker_launch(const struct rights *rights, int64_t max_memory, pid_t *pid,
			      int *socket, struct error *err);

struct worker_config {
	struct rights rights;
	int64_t max_memory;
};

/* The new worker's first steps. The caller frees the rights. */
MUST_CHECK bool worker_read_config(struct worker_config *out, struct error *err);
MUST_CHECK bool worker_take_up_rights(const struct worker_config *worker_config, struct error *err);
