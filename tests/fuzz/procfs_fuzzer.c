/* The files of /proc/PID: the input is every one of them, the process's memory too. */
#include "attach/maps.h"
#include "attach/process_facts.h"
#include "common/os/preload_check.h"
#include "common/os/procfs.h"
#include "daemon/service/rendezvous_reader.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { NO_PROCESS = INT32_MAX };

static void read_thread(void)
{
	struct task task = task_of(NO_PROCESS, NO_PROCESS);
	struct schedule schedule;
	struct waiting_call call;
	struct task_status status;
	char name[WIRE_NAME_SIZE] = "";
	task_read_schedule(&task, &schedule);
	task_read_call(&task, &call);
	task_read_status(&task, &status);
	procfs_own_tid(NO_PROCESS, NO_PROCESS);
	task_read_name(&task, name);
	REQUIRE(memchr(name, '\0', sizeof name));
	task_close(&task);
}

/* These two stand in for attach/record_writer.c. */
void record_writer_module(struct record_writer *record_writer, const struct wire_module *module,
			  int file)
{
	(void)record_writer, (void)file;
	REQUIRE(offsetof(struct wire_module, path) + strlen(module->path) < module->header.size);
}

void record_writer_module_gone(struct record_writer *record_writer, uint64_t start)
{
	(void)record_writer, (void)start;
}

static void read_process(void)
{
	struct process_facts process;
	struct image_facts image;
	process_facts_read(NO_PROCESS, &process);
	image_facts_read(NO_PROCESS, &image);
	free(procfs_command(NO_PROCESS));
	free(process_first_argument(NO_PROCESS));
	procfs_has_variable(NO_PROCESS, "LD_PRELOAD=", "libsleepy");
	preload_explain_failure(NO_PROCESS);
	rendezvous_find(NO_PROCESS);

	struct layout layout;
	layout_open(&layout, NO_PROCESS, only_file, NULL);
	layout_expect(&layout, 0);
	layout_stack_end(&layout, 0x7800);
	layout_close(&layout);
}

void fuzz(struct bytes input)
{
	only_file = file_of(input);
	read_thread();
	read_process();
}
