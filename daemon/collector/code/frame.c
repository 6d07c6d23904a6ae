#include "daemon/collector/code/frame.h"

#include <stdlib.h>
#include <string.h>

struct frame *marker_frame(const char *name)
{
	static ARRAY(struct frame *) markers;
	ARRAY_FOREACH(known, markers)
		if (strcmp((*known)->names.items[0].function, name) == 0)
			return *known;
	struct frame marker = { .kind = FRAME_MARKER, .is_named = true };
	ARRAY_PUSH(marker.names, (struct source_name){ .function = xstrdup(name) });
	ARRAY_PUSH(markers, xmemdup(&marker, sizeof marker));
	return markers.items[markers.count - 1];
}

void frame_free(struct frame *frame)
{
	ARRAY_FOREACH(name, frame->names) {
		free(name->function);
		free(name->signature);
		free(name->linkage_name);
		free(name->file);
	}
	free(frame->names.items);
	free(frame);
}
