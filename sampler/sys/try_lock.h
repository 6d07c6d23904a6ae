/* sampler/sys/try_lock.h: a lock that is only ever tried, so a signal handler may use it. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

static inline bool try_lock(atomic_bool *lock)
{
	return !atomic_exchange_explicit(lock, true, memory_order_acquire);
}

static inline void unlock(atomic_bool *lock)
{
	atomic_store_explicit(lock, false, memory_order_release);
}
