#include "common/parse_seconds.h"

#include "common/numbers.h"

#include <stdlib.h>

bool parse_seconds(const char *flag, const char *text, int64_t *ns, struct error *err)
{
	char *end;
	double seconds = strtod(text, &end);
	if (*end || !(seconds >= 0.01 && seconds <= 1e9))
		return error_set(err, "%s takes a number of seconds, 0.01 or more, not '%s'", flag,
				 text);
	*ns = (int64_t)(seconds * SECOND_NS);
	return true;
}
