/* formats/stretch.h: a stretch of a recording, as a user names it. */
#pragma once
#include "formats/profile/profile.h"

/* All zeros is no choice at all. The strings are borrowed. */
struct stretch {
	const char *flag, *text;
	struct stretch_end {
		enum { END_OPEN, END_FROM_START, END_AT_MOMENT } kind;
		int64_t time_ns;
	} from, to;
};

/* FROM,TO: seconds from the start of the recording, or times as for parse_moment(). Either may be
 * left out. */
MUST_CHECK bool stretch_parse(const char *flag, const char *text, struct stretch *out,
			      struct error *err);
/* Replaces *profile by its part. */
MUST_CHECK bool stretch_cut(const struct stretch *stretch, struct profile **profile,
			    struct error *err);

/* Says that `needer` needs a timeline, and why the profile has none. Returns false. */
bool error_no_timeline(struct error *err, const char *needer, const struct profile *profile);
