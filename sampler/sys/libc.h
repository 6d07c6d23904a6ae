/* sampler/sys/libc.h: the functions that the sampler wraps, as the next library provides them.
 * Each wrapper is marked EXPORT, and listed in exports.txt. */
#pragma once
#include <dlfcn.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/gmon.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/time.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* Exports `function`, whose name begins with "versioned_", as one version of a symbol. Each version
 * is listed in versions.map. Other wrappers have none, and so stand for all. */
#define EXPORT_AS(function, symbol) __asm__(".symver " #function ", " symbol)
#define FIRST_VERSION "GLIBC_2.2.5"

/* Obsolete, but programs still call them. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Not in the headers of every glibc. A program that looks for one at run time finds our wrapper
 * anyway, so that must do without it. */
// NOLINTBEGIN(readability-redundant-declaration)
pid_t _Fork(void);
int execveat(int folder, const char *path, char *const arguments[], char *const environment[],
	     int flags);
int epoll_pwait2(int epoll, struct epoll_event *events, int capacity,
		 const struct timespec *timeout, const sigset_t *mask);
int pidfd_spawn(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
		const posix_spawnattr_t *attributes, char *const arguments[],
		char *const environment[]);
int pidfd_spawnp(int *pidfd, const char *file, const posix_spawn_file_actions_t *actions,
		 const posix_spawnattr_t *attributes, char *const arguments[],
		 char *const environment[]);
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t size);
void __longjmp_chk(sigjmp_buf target, int value) __attribute__((noreturn));
void __cyg_profile_func_enter(void *function, void *return_address);
void __cyg_profile_func_exit(void *function, void *return_address);
// NOLINTEND(readability-redundant-declaration)

// clang-format off
#define WRAPPED_FUNCTIONS(X) \
	/* The first three are used by wrap/syscall_x86_64.S and wrap/hooks_x86_64.S. */ \
	X(syscall) X(__cyg_profile_func_enter) X(__cyg_profile_func_exit) \
	X(sigaction) X(signal) X(sysv_signal) X(siginterrupt) X(sigaltstack) X(__longjmp_chk) \
	X(pthread_sigmask) X(sigprocmask) X(sigsuspend) X(sigtimedwait) X(sigpending) \
	X(ppoll) X(__ppoll_chk) X(pselect) X(epoll_pwait) X(setitimer) X(getitimer) \
	X(__monstartup) X(profil) \
	X(pthread_create) X(thrd_create) X(mq_notify) \
	X(clone) X(system) X(popen) \
	X(execve) X(execvpe) X(fexecve) X(_exit) \
	X(dlclose) X(prctl) X(mlockall) X(pthread_setname_np) \
	X(cnd_signal) X(cnd_broadcast) X(sem_post) X(pthread_rwlock_unlock) X(pthread_barrier_wait) X(kill)

/* An older glibc lacks these. */
#define RECENT_FUNCTIONS(X) X(epoll_pwait2) X(_Fork) X(execveat) X(pidfd_spawn) X(pidfd_spawnp)

/* These behave differently in their first version, which old programs still get. */
#define REVISED_FUNCTIONS(X) \
	X(timer_create, "GLIBC_2.3.3") X(posix_spawn, "GLIBC_2.15") X(posix_spawnp, "GLIBC_2.15") \
	X(pthread_cond_signal, "GLIBC_2.3.2") X(pthread_cond_broadcast, "GLIBC_2.3.2")
// clang-format on

struct libc {
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
	WRAPPED_FUNCTIONS(DECLARE)
	RECENT_FUNCTIONS(DECLARE)
#undef DECLARE
#define DECLARE(name, version) \
	__typeof__(name) *name, *first_##name; /* NOLINT(bugprone-macro-parentheses) */
	REVISED_FUNCTIONS(DECLARE)
#undef DECLARE
	bool resolved;
};

extern struct libc libc;

/* All are looked up at once, at the start: a later dlsym would clear the program's dlerror(). */
void libc_resolve(void);
/* The same with the recent ones. A dlsym that fails calls malloc, so these are left out while an
 * allocator that is starting may be the caller. */
void libc_resolve_recent(void);

/* For wrappers, which may be entered before the sampler has started. */
#define REAL(name) (libc.name ?: (libc_resolve(), libc.name) ?: (libc_resolve_recent(), libc.name))
