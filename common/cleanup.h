/* common/cleanup.h: release memory and descriptors when their variable leaves scope. */
#pragma once
#include <stdlib.h>
#include <unistd.h>

#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(free_pointee)
#define AUTO_CLOSE AUTO(close_fd)

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

/* Closes *fd if it is open, and leaves -1 there. */
static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* These hand ownership on: the variable no longer releases anything. */
static inline int take_fd(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})
