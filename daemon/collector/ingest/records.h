/* daemon/collector/ingest/records.h: checks a client's records, and acts on them. Nothing in them
 * is trusted. */
#pragma once
#include "daemon/collector/ingest/client.h"

/* Reads what has arrived, but stops once the client has an `exit_ns` or a `span_request`. If the
 * process `has_ended`, it waits for nothing more. */
void records_read(struct client *client, int64_t now_ns, bool has_ended);
/* Only the modules that come first, whose files may be out of reach once the process has ended. */
void records_read_modules(struct client *client, int64_t now_ns);

/* The record as a module, or NULL if it is none that could be. A NUL must follow the record. */
const struct wire_module *record_as_module(const struct wire_header *record);
