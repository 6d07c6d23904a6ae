#include "daemon/service/rendezvous_reader.h"

#include "common/cleanup.h"
#include "common/numbers.h"
#include "common/os/maps_line.h"
#include "common/os/procfs.h"
#include "common/protocol/ring.h"
#include "common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DATA_WORDS = 4096 };

static uint64_t search_data(int pid, uint64_t start, uint64_t end)
{
	static uint64_t words[MAX_DATA_WORDS];
	AUTO_CLOSE int memory = procfs_open(pid, "mem");
	ssize_t size = pread(memory, words, MIN(end - start, sizeof words), (off_t)start);
	for (ssize_t i = 0; i < size / (ssize_t)sizeof *words; i++)
		if (words[i] == RENDEZVOUS_MAGIC)
			return start + i * sizeof *words;
	return 0;
}

uint64_t rendezvous_find(int pid)
{
	int fd = procfs_open(pid, "maps");
	FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
	AUTO_FREE char *line = NULL;
	uint64_t address = 0;
	for (size_t room = 0; maps && !address && getline(&line, &room, maps) > 0;) {
		struct maps_line mapping;
		if (maps_line_parse(line, &mapping) && text_starts_with(mapping.rights, "rw") &&
		    text_starts_with(text_base_name(mapping.path), "libsleepy"))
			address = search_data(pid, mapping.start, mapping.end);
	}
	if (maps)
		fclose(maps);
	return address;
}

bool rendezvous_read_unserved(int memory, uint64_t address, struct rendezvous *rendezvous)
{
	if (pread(memory, rendezvous, sizeof *rendezvous, (off_t)address) != sizeof *rendezvous ||
	    rendezvous->magic != RENDEZVOUS_MAGIC)
		return false;
	rendezvous->socket[sizeof rendezvous->socket - 1] = '\0';
	int reader = 0;
	if (rendezvous->ring &&
	    pread(memory, &reader, sizeof reader,
		  (off_t)(rendezvous->ring + offsetof(struct ring_control, reader_pid))) < 0)
		return false;
	return rendezvous->socket[0] == '/' &&
	       (reader <= 0 || (kill(reader, 0) != 0 && errno == ESRCH));
}
