/* daemon/collector/gperftools_spans.h: files that a client asks for, each with a span of its own
 * samples, as gperftools' ProfilerStart() does. A span is what the recording has gained since it
 * began. */
#pragma once
#include "daemon/collector/ingest/client.h"

/* For a collector that runs as the program's user, and whose recording never restarts. */
void spans_allow(void);

/* False if the request needs no more than this has done. Otherwise the caller brings the recording
 * up to date, and then has it served. Both may answer with a notice. A NUL must follow it. */
bool spans_admit(struct client *client, const struct wire_span *request);
void spans_serve(struct client *client, const struct wire_span *request);
/* Once its accounts are closed: writes the span that it has left open. */
void spans_leave(struct client *client);

/* If the spans take the place of the collector's own file, what to say was written; else NULL. */
const char *spans_replacement(void);
bool spans_are_open(void);
