/* daemon/service/http/routes.h: what answers each route, once a request has been let in. */
#pragma once
#include "daemon/service/http/server.h"

/* web_live.c */
void web_serve_cpu(struct request *request);
void web_serve_wall(struct request *request);
void web_serve_heap(struct request *request);
void web_serve_allocs(struct request *request);

/* web_metrics.c */
void web_serve_metrics(struct request *request);

/* web_stored.c */
void web_set_store(const char *folder); /* Copies it. NULL frees the copy. */
void web_serve_index(struct request *request);
void web_serve_report(struct request *request);
void web_serve_download(struct request *request);
