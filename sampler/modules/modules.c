#include "sampler/modules/modules.h"

#include "sampler/sys/kernel.h"
#include "sampler/sys/process_state.h"

enum { MAX_YIELDS = 10000 };

static unsigned long long scanned_changes;

/* The loader's lock is held throughout, so the list stands still. Others hold ours briefly. */
static int visit(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	bool *begun = context;
	if (!*begun) {
		unsigned long long changes = object->dlpi_adds + object->dlpi_subs;
		if (changes == scanned_changes)
			return 1;
		for (int yields = 0; !modules_begin_scan(); yields++) {
			if (yields == MAX_YIELDS)
				return 1;
			kernel_call(sched_yield);
		}
		scanned_changes = changes;
		*begun = true;
	}
	modules_saw(object->dlpi_addr, object->dlpi_name, object->dlpi_phdr, object->dlpi_phnum);
	return 0;
}

/* A stopped collector must not be sent descriptors without end. */
static bool collector_is_awake(const struct connection *connection)
{
	enum { MAX_UNANSWERED = 16 };
	static uint32_t heartbeat, unanswered;
	uint32_t now = connection->ring.control->heartbeat;
	unanswered = now == heartbeat ? unanswered + 1 : 0;
	heartbeat = now;
	return unanswered < MAX_UNANSWERED;
}

void modules_sync(void)
{
	bool begun = false;
	dl_iterate_phdr(visit, &begun);
	if (!begun)
		return;
	bool has_new_file = modules_end_scan();
	struct connection *connection = connection_current();
	if (!connection || !in_own_process())
		return;
	int socket = has_new_file && collector_is_awake(connection) ? connection_dial() : -1;
	modules_announce(connection, socket);
	if (socket >= 0)
		kernel_call(close, socket);
}
