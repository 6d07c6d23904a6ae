#include "tests/fuzz/client.h"

#include "daemon/collector/lifecycle.h"
#include "daemon/collector/output/export.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { CAPACITY = 512 * 1024 };

static struct client *open_client(struct bytes *input, int call_table_fd,
				  struct recording *recording)
{
	size_t size = take_number(input, 1);
	AUTO_FREE struct wire_hello *wire = xcalloc(size, 1);
	take_bytes(input, wire, size);
	struct hello hello = { .call_table_fd = call_table_fd };
	struct error err = { "" };
	struct client *client = NULL;
	AUTO_CLOSE int memfd = memfd_create("ring", MFD_ALLOW_SEALING);
	REQUIRE(ftruncate(memfd, ring_mapping_size(CAPACITY) + RULE_TABLE_SIZE) == 0 &&
		fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
	if (!hello_parse(wire, size, &hello, &err) ||
	    !client_open(&hello, -1, memfd, -1, recording, &client, &err))
		check_error(&err);
	return client;
}

static void put_record(struct client *client, struct bytes *input)
{
	enum wire_type type = take_number(input, 1);
	unsigned flags = take_number(input, 1);
	size_t size = take_number(input, 1) * WIRE_ALIGNMENT;
	struct wire_header *record =
		ring_reserve(&client->channel.ring, type, sizeof *record + size);
	if (!record)
		return;
	record->flags = flags;
	take_bytes(input, record + 1, size);
	ring_commit(&client->channel.ring, record);
}

static void forget(const struct binary *binary)
{
	(void)binary;
}

static void check_recording(struct recording *recording)
{
	struct recording *snapshot = recording_snapshot(recording, true);
	AUTO(profile_release) struct profile *profile = export_profile(snapshot);
	check_profile(profile);
	ARRAY_FOREACH(sample, profile->samples)
		for (size_t type = 0; type < profile->types.count; type++)
			REQUIRE(sample->depth > 0 && sample->values[type] >= 0);
	recording_free(snapshot);
}

void serve_client(struct bytes input, int call_table_fd)
{
	struct recording *recording = recording_create();
	struct client *client = open_client(&input, call_table_fd, recording);
	if (client) {
		while (input.size)
			put_record(client, &input);
		client_read(client, 1, true);
		client_finish(client, 1, false);
		client_free(client);
		check_recording(recording);
	}
	recording_free(recording);
	for (struct binary *binary; (binary = binaries_take_unnamed());)
		binary_release(binary);
	binaries_sweep(forget);
	binaries_sweep(forget);
}
