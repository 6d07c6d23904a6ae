/* The one function behind include/sleepy.h. */
#include "include/sleepy.h"
#include "sampler/process.h"
#include "sampler/tick/labels_and_pause.h"
#include "sampler/wrap/wrap.h"

_Static_assert(SLEEPY_LABEL_BYTES == WIRE_LABEL_BYTES, "the header promises another size");

sleepy_entry_ sleepy_request;

EXPORT int sleepy_request(int request, const char *key, const char *value)
{
	process_start();
	switch (request) {
	case SLEEPY_PAUSE_:
	case SLEEPY_RESUME_:
		sampling_pause(request == SLEEPY_PAUSE_);
		return 1;
	case SLEEPY_SET_LABEL_:
		return key && *key && labels_set(key, value);
	case SLEEPY_CLEAR_LABELS_:
		return labels_set(NULL, NULL);
	default:
		return 0; /* It comes from a later header. */
	}
}
