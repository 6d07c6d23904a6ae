#include "daemon/collector/code/symbolizer_process.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/os/fd_passing.h"
#include "common/os/root.h"
#include "symbolize/module.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <uthash.h>

enum {
	MAX_INLINE_DEPTH = 64,
	QUIET_MS = 3, /* Within this, the next batch of a burst arrives. */
};

struct open_module {
	uint64_t serial;
	struct module *module; /* NULL if it could not be opened. */
	int root;
	struct error failure;
	bool is_gone; /* It stays open only to fill the cache. */
	UT_hash_handle hh;
};

static struct open_module *modules;

static void put_text(FILE *out, const char *text)
{
	fprintf(out, "%s%c", text ? text : "", '\0');
}

static void put_number(FILE *out, size_t number)
{
	fprintf(out, "%zu%c", number, '\0');
}

static void put_frames(FILE *out, struct module *module, uint64_t address)
{
	struct source_frame frames[MAX_INLINE_DEPTH];
	AUTO_FREE char *variable = NULL;
	size_t count = 0;
	if (module && address & SYMBOLIZER_VARIABLE) {
		variable = module_variable_at(module, address & ~SYMBOLIZER_VARIABLE);
		frames[count++] = (struct source_frame){ .function = variable };
	} else if (module) {
		count = module_lookup(module, address, frames, COUNT_OF(frames));
	}
	put_number(out, count);
	for (const struct source_frame *frame = frames; frame < frames + count; frame++) {
		put_text(out, frame->function);
		put_text(out, frame->signature);
		put_text(out, frame->linkage_name);
		put_text(out, frame->file);
		put_number(out, frame->line);
		put_number(out, frame->start_line);
	}
}

static bool reply(int channel, const struct open_module *open,
		  const struct symbolizer_request *request)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	if (!out)
		return false;
	for (size_t i = 0; i < request->count; i++)
		put_frames(out, open->module, request->addresses[i]);
	put_text(out, open->module ? module_problem(open->module) : open->failure.message);
	fclose(out);
	uint32_t length = size;
	return send(channel, &length, sizeof length, 0) == sizeof length &&
	       send(channel, text, size, 0) == (ssize_t)size;
}

/* One short step. False once there is no more to do; a module that is gone is then freed. */
static bool fill_cache(struct open_module *open)
{
	if (module_fill_cache(open->module))
		return true;
	if (open->is_gone) {
		HASH_DEL(modules, open);
		module_close(open->module);
		close_fd(&open->root);
		free(open);
	}
	return false;
}

static void fill_caches_while_idle(int channel)
{
	struct pollfd request = { .fd = channel, .events = POLLIN };
	if (poll(&request, 1, QUIET_MS) != 0)
		return;
	struct open_module *open, *next;
	HASH_ITER(hh, modules, open, next)
		while (fill_cache(open))
			if (poll(&request, 1, 0) != 0)
				return;
}

static bool serve(int channel, const struct symbolizer_request *request, int fd, int *root)
{
	struct open_module *open;
	HASH_FIND(hh, modules, &request->serial, sizeof request->serial, open);
	if (request->count == 0) {
		if (open) {
			open->is_gone = true;
			fill_cache(open);
		}
		return true;
	}
	if (!open) {
		open = xcalloc(1, sizeof *open);
		open->serial = request->serial;
		open->root = take_fd(root);
		if (!module_open_in(open->root, fd, request->path, &open->module, &open->failure))
			open->module = NULL;
		HASH_ADD(hh, modules, serial, sizeof open->serial, open);
	}
	return reply(channel, open, request);
}

void symbolizer_work(int channel)
{
	enum { CHANNEL = 3 };
	dup2(channel, CHANNEL);
	closefrom(CHANNEL + 1);
	for (int root = OWN_ROOT;;) {
		struct symbolizer_request request;
		AUTO_CLOSE int fd = -1;
		if (receive_with_fd(CHANNEL, &request, sizeof request, MSG_WAITALL, &fd) !=
		    sizeof request)
			_exit(0);
		if (request.count == SYMBOLIZER_ROOT) {
			close_fd(&root);
			root = take_fd(&fd);
			continue;
		}
		if (!serve(CHANNEL, &request, fd, &root))
			_exit(0);
		close_fd(&root);
		fill_caches_while_idle(CHANNEL);
	}
}
