/* uring_reader: once let go, has io_uring's workers do long reads. Prints how many were cut. */
#include "tests/e2e/programs/common.h"

#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void *map_ring(int ring, off_t part)
{
	void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
	REQUIRE(memory != MAP_FAILED);
	return memory;
}

int main(void)
{
	static char buffer[16 << 20];
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	struct io_uring_params layout = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 1, &layout), cut = 0;
	meet();
	if (ring < 0)
		return puts("no io_uring") < 0;
	char *queues = map_ring(ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *request = map_ring(ring, IORING_OFF_SQES);
	const struct io_uring_cqe *results = (void *)(queues + layout.cq_off.cqes);
	*request = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
					  .flags = IOSQE_ASYNC,
					  .fd = open("/dev/zero", O_RDONLY),
					  .addr = (uintptr_t)buffer,
					  .len = sizeof buffer };
	for (double end = wall_seconds() + 1; wall_seconds() < end;) {
		atomic_fetch_add((atomic_uint *)(queues + layout.sq_off.tail), 1);
		REQUIRE(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, 0, 0) == 1);
		atomic_uint *head = (void *)(queues + layout.cq_off.head);
		while (*head == *(atomic_uint *)(queues + layout.cq_off.tail))
			continue;
		cut += results[*head % layout.cq_entries].res != sizeof buffer;
		++*head;
	}
	printf("%d cut\n", cut);
	return 0;
}
