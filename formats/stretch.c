#include "formats/stretch.h"

#include "common/cleanup.h"
#include "common/parse_time.h"
#include "common/protocol/markers.h"
#include "common/text.h"
#include "formats/profile/heap.h"
#include "formats/profile/placement.h"

#include <math.h>
#include <string.h>

static const double LONGEST_SECONDS = 1e9;

static char *trimmed(char *text)
{
	text += strspn(text, " \t");
	for (size_t length = strlen(text); length && strchr(" \t", text[length - 1]);)
		text[--length] = '\0';
	return text;
}

static bool parse_end(const char *flag, const char *text, struct stretch_end *end,
		      struct error *err)
{
	if (!*text)
		return true;
	char *rest;
	double seconds = strtod(text, &rest);
	if (!*rest && seconds >= 0) {
		*end = (struct stretch_end){ END_FROM_START,
					     llround(fmin(seconds, LONGEST_SECONDS) * SECOND_NS) };
		return true;
	}
	end->kind = END_AT_MOMENT;
	return parse_moment(flag, text, &end->time_ns, err) ||
	       error_set(err,
			 "%s takes seconds from the start, such as 1.5, or a time such as "
			 "2025-01-31T14:00:12, not '%s'",
			 flag, text);
}

static bool error_reversed(const struct stretch *stretch, struct error *err)
{
	bool has_ages = stretch->from.kind == END_AT_MOMENT && !strpbrk(stretch->text, ":-@T");
	return error_set(err, "%s %s must end after it starts%s", stretch->flag, stretch->text,
			 has_ages ? "; a number with a unit is so long ago, and one without is "
				    "seconds from the start"
				  : "");
}

bool stretch_parse(const char *flag, const char *text, struct stretch *out, struct error *err)
{
	*out = (struct stretch){ .flag = flag, .text = text };
	AUTO_FREE char *copy = xstrdup(text);
	char *comma = strchr(copy, ',');
	if (!comma || strchr(comma + 1, ','))
		return error_set(err, "%s takes FROM,TO with one comma, such as 1.5,2.25, not '%s'",
				 flag, text);
	*comma = '\0';
	if (!parse_end(flag, trimmed(copy), &out->from, err) ||
	    !parse_end(flag, trimmed(comma + 1), &out->to, err))
		return false;
	return !out->from.kind || out->from.kind != out->to.kind ||
	       out->from.time_ns < out->to.time_ns || error_reversed(out, err);
}

bool error_no_timeline(struct error *err, const char *needer, const struct profile *profile)
{
	ARRAY_FOREACH(comment, profile->comments) {
		const char *warning = comment_value(*comment, "warning") ?: "";
		if (text_starts_with(warning, WARNING_BAD_TIMELINE))
			return error_set(err, "%s; %s needs it, but the sums still open", warning,
					 needer);
	}
	size_t calls;
	return error_set(
		err, "it has no timeline, which %s needs; %s", needer,
		profile_find_calls(profile, &calls)
			? "exact counts have none"
			: "scrapes, other tools' files and those of Sleepy's first release "
			  "hold only sums");
}

static int64_t time_of(struct stretch_end end, const struct timeline *timeline, int64_t open_ns)
{
	return end.kind == END_OPEN ? open_ns
	       : end.kind == END_FROM_START
		       ? MIN(timeline->origin_ns, INT64_MAX - end.time_ns) + end.time_ns
		       : end.time_ns;
}

static bool error_outside(const struct stretch *stretch, const struct timeline *timeline,
			  struct error *err)
{
	struct interval whole = timeline->whole;
	if (stretch->from.kind == END_AT_MOMENT || stretch->to.kind == END_AT_MOMENT)
		return error_set(err, "%s %s lies outside the recording, which is from %s to %s",
				 stretch->flag, stretch->text, moment_text(whole.start_ns).text,
				 moment_text(whole.end_ns).text);
	return error_set(err, "%s %s lies outside the recording, which is from %.3f to %.3f s",
			 stretch->flag, stretch->text,
			 (double)(whole.start_ns - timeline->origin_ns) / SECOND_NS,
			 (double)(whole.end_ns - timeline->origin_ns) / SECOND_NS);
}

/* Its samples do not say when they were taken. */
static void drop_heap(struct profile *profile)
{
	size_t first;
	if (!profile_find_heap(profile, &first) || !first)
		return;
	profile->types.count = first;
	profile->default_type = MIN(profile->default_type, first - 1);
}

bool stretch_cut(const struct stretch *stretch, struct profile **profile, struct error *err)
{
	const struct timeline *timeline = (*profile)->timeline;
	if (!timeline)
		return error_no_timeline(err, stretch->flag, *profile);
	if (!(*profile)->start_unix_ns &&
	    (stretch->from.kind == END_AT_MOMENT || stretch->to.kind == END_AT_MOMENT))
		return error_set(err,
				 "it does not say when it was recorded, so %s takes only seconds "
				 "from its start",
				 stretch->flag);
	struct interval wanted = { time_of(stretch->from, timeline, 0),
				   time_of(stretch->to, timeline, INT64_MAX) };
	if (wanted.start_ns >= wanted.end_ns)
		return error_reversed(stretch, err);
	if (interval_length(interval_overlap(wanted, timeline->whole)) <= 0)
		return error_outside(stretch, timeline, err);
	drop_heap(*profile);
	profile_cut(profile, wanted);
	return true;
}
