// Times out in the calls that no SA_RESTART protects, right after bursts of work.
#include "busy.h"

#include <linux/aio_abi.h>
#include <semaphore.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static void *waits(void *unused)
{
	static char data[1 << 20];
	struct timespec brief = { 0, 1000000 }, deadline;
	struct timeval timeout = { 0, 1000 };
	int ends[2], set = semget(IPC_PRIVATE, 1, 0600);
	aio_context_t aio = 0;
	sem_t never;
	CHECK(set >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
	      sem_init(&never, 0, 0) == 0);
	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0);
	CHECK(send(ends[0], data, sizeof data, 0) > 0);
	int has_aio = syscall(SYS_io_setup, 1, &aio) == 0;
	for (int i = 0; i < 40; i++) {
		busy_work(MS);
		CHECK(recv(ends[0], data, 1, 0) == -1 && errno == EAGAIN);
		busy_work(MS);
		CHECK(send(ends[0], data, sizeof data, 0) == -1 && errno == EAGAIN);
		busy_work(MS);
		CHECK(semtimedop(set, &(struct sembuf){ 0, -1, 0 }, 1, &brief) == -1 &&
		      errno == EAGAIN);
		busy_work(MS);
		CHECK(!has_aio || syscall(SYS_io_getevents, aio, 1, 1, data, &brief) == 0);
		CHECK(clock_gettime(CLOCK_REALTIME, &deadline) == 0);
		deadline.tv_nsec = deadline.tv_nsec < 998000000 ? deadline.tv_nsec + 1000000
								: deadline.tv_nsec;
		CHECK(sem_timedwait(&never, &deadline) == -1 && errno == ETIMEDOUT);
	}
	CHECK(semctl(set, 0, IPC_RMID) == 0);
	return unused;
}

int main(void)
{
	work_and_wait(waits);
	return ok();
}
