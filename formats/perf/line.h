/* formats/perf/line.h: the kinds of line that `perf script` prints. A parser that succeeds cuts up
 * the text, and the result points into it; one that fails leaves it whole. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* `ADDRESS SYMBOL[+0xOFFSET] [(MODULE)]` */
struct perf_frame {
	uint64_t address;
	const char *symbol, *module; /* NULL if unknown. */
	bool has_module_field, is_inlined;
};

/* `[COMM] [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] [REST]`, with a time or an event. */
struct perf_header {
	const char *command, *event; /* Empty if missing. */
	int64_t pid, tid, period;    /* -1 if missing. */
	double seconds;		     /* 0 if missing. */
	bool is_sample;		     /* Others tell of mappings and processes. */
	char *rest;		     /* Without call graphs, the sample's one frame. */
};

/* Cuts off the fields that `-F` can add after a frame or below a call graph, such as `insn` and
 * `uregs`. Returns whether anything is left that tells of a sample: source code does not. */
bool perf_cut_extras(char *text);
bool perf_is_trace_error(const char *text);

bool perf_parse_frame(char *text, struct perf_frame *frame);
bool perf_parse_header(char *text, struct perf_header *header);
/* The line that `-F +srcline` puts below a frame. *file is NULL if it gives none. */
bool perf_parse_source(char *text, const char **file, int64_t *line);
