#include "formats/loader.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/text.h"
#include "formats/profile/fingerprint.h"
#include "formats/profile/placement.h"
#include "formats/window_name.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* With more windows than this, over more time than that, a range is a long one. */
enum { MOST_IN_DETAIL = 180 };
#define LONGEST_IN_DETAIL_NS (3600 * SECOND_NS)

struct loader *loader_create(const struct file_choice *choice, struct provenance *provenance)
{
	provenance->is_store = true;
	return xmemdup(&(struct loader){ .choice = choice, .provenance = provenance },
		       sizeof(struct loader));
}

void loader_free(struct loader *loader)
{
	if (!loader)
		return;
	profile_merger_free(loader->merger);
	profile_free(loader->merged);
	free(loader->intervals.items);
	key_set_free(&loader->known_lines);
	key_set_free(&loader->other_services);
	free(loader->first_forbidden);
	free(loader);
}

void loader_release(struct loader **loader)
{
	for (size_t i = 0; i < MOST_OFFSHOOTS; i++) {
		loader_free((*loader)->branches[i].loader);
		provenance_free(&(*loader)->branches[i].provenance);
	}
	loader_free(*loader);
}

static struct interval interval_of(const struct profile *profile, const char *path)
{
	if (profile->timeline && profile->start_unix_ns)
		return profile->timeline->whole;
	struct interval interval = { profile->start_unix_ns
					     ?: window_name_start(text_base_name(path)),
				     0 };
	struct stat file;
	if (!interval.start_ns && stat(path, &file) == 0)
		interval.start_ns = timespec_ns(file.st_mtim) - profile->duration_ns;
	interval.start_ns = MAX(interval.start_ns, 0);
	if (__builtin_add_overflow(interval.start_ns, profile->duration_ns, &interval.end_ns))
		interval.end_ns = INT64_MAX;
	return interval;
}

static struct interval span_interval(struct time_span span)
{
	return (struct interval){ span.since_unix_ns, span.until_unix_ns ?: INT64_MAX };
}

/* A single moment stands for the files that hold it. */
static bool can_be_cut(struct time_span span, const struct profile *profile)
{
	return profile->timeline && profile->start_unix_ns &&
	       span.until_unix_ns - span.since_unix_ns != 1;
}

bool time_span_holds(struct time_span span, const struct profile *profile, const char *path)
{
	struct interval interval = interval_of(profile, path);
	if (span.by_middle && !can_be_cut(span, profile))
		interval.start_ns = interval.end_ns =
			interval.start_ns + (interval.end_ns - interval.start_ns) / 2;
	if (can_be_cut(span, profile))
		return interval_length(interval_overlap(interval, span_interval(span))) > 0;
	/* Of two windows that meet at an end of the span, only the inner one counts. */
	return (interval.end_ns > span.since_unix_ns || interval.start_ns == span.since_unix_ns) &&
	       (!span.until_unix_ns || interval.start_ns < span.until_unix_ns);
}

void loader_note_other_service(struct loader *loader, const char *service)
{
	char *list = loader->other_service_list;
	size_t used = strlen(list);
	if (*service && key_set_add(&loader->other_services, service, strlen(service)).is_new)
		snprintf(list + used, sizeof loader->other_service_list - used, "%s'%s'",
			 used ? ", " : "; there are ", service);
}

static bool cut_file(struct loader *loader, const struct listed_file *file,
		     struct profile **profile, struct error *err)
{
	const struct file_choice *choice = loader->choice;
	const struct stretch *stretch = &choice->stretch;
	struct time_span span = choice->span;
	if (can_be_cut(span, *profile))
		profile_cut(profile, span_interval(span));
	if (!stretch->text)
		return true;
	bool is_relative =
		stretch->from.kind == END_FROM_START || stretch->to.kind == END_FROM_START;
	if (!is_relative || !(*profile)->timeline || (choice->are_runs && !file->is_window))
		return stretch_cut(stretch, profile, err);
	loader->has_stretch_to_cut = true;
	return true;
}

static void sum_up(const struct loader *loader, struct profile **profile, struct interval *interval)
{
	struct time_span span = loader->choice->span;
	if (can_be_cut(span, *profile))
		*interval = interval_overlap(*interval, span_interval(span));
	AUTO(profile_release) struct profile *window = *profile;
	*profile = loader->choice->sum_up(window, *interval);
	if (!window->timeline)
		profile_add_comment(*profile, COMMENT_UNTIMED "=yes");
}

/* The first window that has a heap takes the others in, since a profile cannot gain types. */
static bool change_sides(struct loader *loader, struct profile **profile, struct error *err)
{
	profile_merger_free(TAKE(loader->merger));
	struct profile_merger *merger = profile_merger_create(*profile);
	if (!profile_merger_add(merger, loader->merged, err)) {
		profile_merger_free(merger);
		return false;
	}
	profile_free(loader->merged);
	loader->merged = TAKE(*profile);
	loader->merger = merger;
	return true;
}

static bool merge(struct loader *loader, struct profile **profile, struct error *err)
{
	if (!loader->merged) {
		loader->merged = TAKE(*profile);
		return true;
	}
	if (profile_lacks_heap_of(loader->merged, *profile))
		return change_sides(loader, profile, err);
	fingerprints_drop_known(*profile, &loader->known_lines);
	loader->merger = loader->merger ?: profile_merger_create(loader->merged);
	return profile_merger_add(loader->merger, *profile, err);
}

static void note_file(struct provenance *provenance, const struct listed_file *file,
		      bool has_timeline)
{
	ARRAY_PUSH(provenance->files, xstrdup(file->path));
	provenance->is_store &= file->is_window;
	if (!has_timeline && !provenance->untimed)
		provenance->untimed = provenance->files.items[provenance->files.count - 1];
}

bool loader_add(struct loader *loader, const struct listed_file *file, struct profile **profile,
		struct error *err)
{
	const struct file_choice *choice = loader->choice;
	const char *service = profile_comment(*profile, "service") ?: "";
	if (!file->is_service_chosen && !file_choice_has_service(loader->choice, service)) {
		loader_note_other_service(loader, service);
		return true;
	}
	loader->has_service = true;
	if (!time_span_holds(choice->span, *profile, file->path)) {
		loader->passed_over =
			interval_hull(loader->passed_over, interval_of(*profile, file->path));
		return true;
	}
	bool has_timeline = (*profile)->timeline;
	if (!loader->makes_sum && !cut_file(loader, file, profile, err))
		return false;
	struct interval interval = interval_of(*profile, file->path);
	if (loader->makes_sum)
		sum_up(loader, profile, &interval);
	if (choice->drops_timeline && !loader->has_stretch_to_cut)
		profile_drop_timeline(*profile);
	if (!merge(loader, profile, err))
		return false;
	ARRAY_PUSH(loader->intervals, interval);
	note_file(loader->provenance, file, has_timeline);
	return true;
}

bool is_long_range(const struct file_choice *choice, const struct listed_file *files, size_t count)
{
	if (!choice->sum_up || choice->stretch.text || count <= MOST_IN_DETAIL)
		return false;
	struct interval starts = { 0 };
	for (const struct listed_file *file = files; file < files + count; file++) {
		int64_t start_ns = window_name_start(text_base_name(file->path));
		if (!start_ns)
			return false;
		starts = interval_hull(starts, (struct interval){ start_ns, start_ns });
	}
	return interval_length(starts) > LONGEST_IN_DETAIL_NS;
}

static bool lies_within(const time_set *times, struct interval span)
{
	return times->items[0].start_ns >= span.start_ns &&
	       times->items[times->count - 1].end_ns <= span.end_ns;
}

/* False if its windows must be read instead. */
static bool add_sum(struct loader *loader, struct listed_file *windows, size_t count,
		    struct profile **sum)
{
	time_set times = { 0 };
	struct error unused;
	bool has_timelines = !profile_comment(*sum, COMMENT_UNTIMED);
	bool is_usable =
		time_set_parse(profile_comment(*sum, COMMENT_SUM) ?: "", &times) &&
		lies_within(&times, span_interval(loader->choice->span)) &&
		(windows->is_service_chosen ||
		 file_choice_has_service(loader->choice, profile_comment(*sum, "service") ?: ""));
	profile_drop_comments(*sum, COMMENT_SUM);
	is_usable = is_usable && merge(loader, sum, &unused);
	for (size_t i = 0; is_usable && i < times.count; i++)
		ARRAY_PUSH(loader->intervals, times.items[i]);
	for (size_t i = 0; is_usable && i < count; i++) {
		note_file(loader->provenance, &windows[i], has_timelines);
		windows[i].is_summed = true;
	}
	free(times.items);
	return is_usable;
}

void loader_add_sums(struct loader *loader, struct listed_file *windows, const sum_places *places,
		     sum_reader *read, void *context)
{
	loader->makes_sum = true;
	ARRAY_FOREACH(place, *places) {
		struct listed_file *own = &windows[place->first];
		AUTO(profile_release)
		struct profile *sum = own->is_summed ? NULL : read(context, place);
		if (sum && add_sum(loader, own, place->count, &sum))
			loader->has_service = true;
	}
}

/* Services run side by side, so their durations do not add up. */
static void measure_time(struct loader *loader)
{
	struct provenance *provenance = loader->provenance;
	int64_t covered_ns = time_set_tidy(&loader->intervals);
	provenance->first_unix_ns = loader->intervals.items[0].start_ns;
	provenance->last_unix_ns = loader->intervals.items[loader->intervals.count - 1].end_ns;
	if (provenance->is_store)
		loader->merged->duration_ns = covered_ns;
	AUTO_FREE char *times = loader->makes_sum ? time_set_text(&loader->intervals) : NULL;
	if (times)
		profile_add_comment(loader->merged, COMMENT_SUM "=%s", times);
}

char *loader_describe_forbidden(const struct loader *loader)
{
	if (loader->forbidden_count == 1)
		return xasprintf("you may not read %s, which is left out", loader->first_forbidden);
	return xasprintf("you may not read %zu folders, such as %s, which are left out",
			 loader->forbidden_count, loader->first_forbidden);
}

struct profile *loader_finish(struct loader *loader)
{
	if (!loader->merged)
		return NULL;
	profile_merger_free(TAKE(loader->merger));
	measure_time(loader);
	AUTO_FREE char *forbidden =
		loader->forbidden_count ? loader_describe_forbidden(loader) : NULL;
	if (forbidden)
		profile_add_comment(loader->merged, "warning=%s", forbidden);
	return TAKE(loader->merged);
}

void provenance_free(struct provenance *provenance)
{
	ARRAY_FOREACH(file, provenance->files)
		free(*file);
	free(provenance->files.items);
}
