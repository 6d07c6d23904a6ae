#include "common/protocol/process_tree.h"

#include "common/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t tree_destination(const char *output, const char *socket_path)
{
	uint64_t hash = hash_bytes(0, output, output ? strlen(output) : 0);
	return hash_bytes(hash, socket_path, socket_path ? strlen(socket_path) : 0);
}

uint64_t tree_usual_name(uint32_t root, uint64_t destination)
{
	return scramble(destination + root);
}

void tree_format(const struct tree *tree, char assignment[TREE_TEXT_SIZE])
{
	snprintf(assignment, TREE_TEXT_SIZE,
		 TREE_VARIABLE "=%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%x-%x", tree->name,
		 tree->token, tree->destination, tree->root, tree->collector);
}

bool tree_parse(const char *value, struct tree *tree)
{
	uint64_t fields[5];
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		char *end;
		fields[i] = strtoull(value, &end, 16);
		if (end == value || (*end != '-' && i + 1 < COUNT_OF(fields)))
			return false;
		value = end + 1;
	}
	*tree = (struct tree){ fields[0], fields[1], fields[2], fields[3], fields[4] };
	return true;
}

socklen_t tree_address(const struct tree *tree, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
			      "sleepy-%" PRIx64, tree->name);
	return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}
