/* common/os/maps_line.h: one line of /proc/PID/maps. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct maps_line {
	uint64_t start, end, file_offset, inode;
	char rights[sizeof "rwxp"];
	char *path; /* Within the line; empty if there is none. */
};

/* False if `text` is no such line. Otherwise its line break is cut off. */
bool maps_line_parse(char *text, struct maps_line *out);
