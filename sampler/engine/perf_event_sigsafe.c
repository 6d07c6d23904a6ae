#include "sampler/engine/perf_event.h"

#include "common/numbers.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/own_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

struct request {
	uint32_t tid;
	int64_t period_ns;
	void *page;
};

static long open_event(uint32_t tid, int64_t period_ns)
{
	/* A signal from kernel mode would cut system calls short. */
	struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof event,
					 .config = PERF_COUNT_SW_TASK_CLOCK,
					 .sample_period = period_ns,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .exclude_hv = 1,
					 .remove_on_exec = 1 };
	long fd = kernel_call(perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd != -EINVAL)
		return fd;
	event.remove_on_exec = 0; /* Before Linux 5.13, the exec wrappers alone must do. */
	return kernel_call(perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_event_works(void)
{
	long fd = open_event(0, SECOND_NS);
	return fd >= 0 && kernel_call(close, fd) == 0;
}

static void set_up(void *argument)
{
	struct request *request = argument;
	long fd = open_event(request->tid, request->period_ns);
	if (fd < 0)
		return;
	struct f_owner_ex owner = { F_OWNER_TID, (pid_t)request->tid };
	if (kernel_call(fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
	    kernel_call(fcntl, fd, F_SETSIG, SIGPROF) == 0 &&
	    kernel_call(fcntl, fd, F_SETFL, O_ASYNC) == 0)
		request->page = own_map(PAGE_BYTES, MAP_SHARED, (int)fd);
	if (request->page)
		kernel_call(ioctl, fd, PERF_EVENT_IOC_ENABLE, 0);
	kernel_call(close, fd);
}

void *perf_event_start(uint32_t tid, int64_t period_ns)
{
	struct request request = { tid, period_ns, NULL };
	run_aside(set_up, &request);
	return request.page;
}

void perf_event_stop(void *page)
{
	own_unmap(page, PAGE_BYTES);
}
