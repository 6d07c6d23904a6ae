/* sampler/transport/trust.h: stacks hold secrets, so they go to nobody who could not read them
 * anyway: only to the program's own user, or root. Safe in signal context. */
#pragma once
#include <sys/types.h>

enum trust {
	TRUST_NONE,
	TRUST_FULL,
	/* In a user namespace, root and all others outside it look alike. Such a peer gets nothing
	 * but handles, and the kernel decides whether it can open them. */
	TRUST_UNKNOWN,
};

enum trust trust_in(uid_t peer);

/* Returns a descriptor by which only its owner and root can open the memfd, or a negated errno. */
long trust_make_handle(int memfd);
