#include "formats/load.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/key_set.h"
#include "common/parse_time.h"
#include "common/text.h"
#include "formats/decode.h"
#include "formats/profile/fingerprint.h"
#include "formats/profile/limits.h"
#include "formats/profile/merge.h"
#include "formats/profile/placement.h"
#include "formats/time_set.h"
#include "formats/window_name.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* With more windows than this, over more time than that, a range is a long one. */
enum { MOST_IN_DETAIL = 180 };
#define LONGEST_IN_DETAIL_NS (3600 * SECOND_NS)

struct loader {
	const struct file_choice *choice;
	struct provenance *provenance;
	struct profile *merged;
	struct profile_merger *merger;
	struct key_set known_lines;
	time_set intervals; /* Of the files that count. */
	bool makes_sum;
	bool has_stretch_to_cut; /* It counts from a start that only all the files tell. */

	struct offshoots *offshoots; /* May be NULL. */
	struct branch {
		struct file_choice choice;
		struct provenance provenance;
		struct loader *loader; /* NULL unless it is wanted, and every file has had one. */
	} branches[MOST_OFFSHOOTS];

	/* For telling what was left out. */
	struct interval passed_over;
	bool has_passed_over_names; /* Of windows, whose times are then not known. */
	bool has_service;	    /* Some file is of a chosen service, whatever its time. */
	struct key_set other_services;
	char other_service_list[256];
	size_t forbidden_count;
	char *first_forbidden;
};

struct loader *loader_create(const struct file_choice *choice, struct provenance *provenance)
{
	provenance->is_store = true;
	return xmemdup(&(struct loader){ .choice = choice, .provenance = provenance },
		       sizeof(struct loader));
}

static void loader_free(struct loader *loader)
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

static void note_other_service(struct loader *loader, const char *service)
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
		note_other_service(loader, service);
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

static bool is_gone(const char *path)
{
	struct stat file;
	return lstat(path, &file) < 0 && errno == ENOENT;
}

static bool add_offshoots(struct loader *loader, const struct listed_file *file,
			  const struct profile *profile, struct error *err)
{
	unsigned wanted = 0;
	for (size_t i = 0; i < MOST_OFFSHOOTS; i++)
		wanted |= loader->branches[i].loader ? 1u << i : 0;
	if (!wanted || !time_span_holds(loader->choice->span, profile, file->path) ||
	    !(file->is_service_chosen ||
	      file_choice_has_service(loader->choice, profile_comment(profile, "service") ?: "")))
		return true;
	struct profile *made[MOST_OFFSHOOTS] = { 0 };
	if (!loader->makes_sum && !profile_comment(profile, COMMENT_SUM)) /* It has them in it. */
		loader->offshoots->make(profile, wanted, made);
	bool ok = true;
	for (size_t i = 0; i < MOST_OFFSHOOTS; i++) {
		if (made[i])
			ok = ok && loader_add(loader->branches[i].loader, file, &made[i], err);
		else
			loader_free(TAKE(loader->branches[i].loader));
		profile_free(made[i]);
	}
	return ok;
}

static bool add_file(struct loader *loader, const struct listed_file *file, bool may_vanish,
		     struct error *err)
{
	struct bytes content;
	if (!file_read(file->path, LIMIT_FILE_MIB * MIB, &content, err))
		return may_vanish && is_gone(file->path);
	AUTO(profile_release) struct profile *profile = NULL;
	bool ok = profile_decode(content, &profile, err);
	free(content.data);
	return (ok && add_offshoots(loader, file, profile, err) &&
		loader_add(loader, file, &profile, err)) ||
	       error_prefix(err, "%s", file->path);
}

static struct profile *read_sum(void *unused, const struct sum_place *place)
{
	(void)unused;
	struct bytes content;
	struct profile *sum = NULL;
	struct error err;
	if (!file_read(place->path, LIMIT_FILE_MIB * MIB, &content, &err))
		return NULL;
	bool is_whole = profile_decode(content, &sum, &err);
	free(content.data);
	return is_whole ? sum : NULL;
}

/* A range must be all that is read, or ids and a timeline would be in only a part. */
static bool add_folder(struct loader *loader, const char *folder, bool is_alone, struct error *err)
{
	AUTO(folder_listing_free) struct folder_listing listing = { 0 };
	if (!folder_list(folder, loader->choice, &listing, err))
		return false;
	loader->has_service |= listing.passed_over > 0;
	loader->has_passed_over_names |= listing.passed_over > 0;
	ARRAY_FOREACH(service, listing.other_services)
		note_other_service(loader, *service);
	if (listing.forbidden.count && !loader->first_forbidden)
		loader->first_forbidden = xstrdup(listing.forbidden.items[0]);
	loader->forbidden_count += listing.forbidden.count;
	if (is_alone && is_long_range(loader->choice, listing.files.items, listing.files.count)) {
		AUTO(sum_places_free)
		sum_places places = sum_places_of(listing.files.items, listing.files.count);
		loader_add_sums(loader, listing.files.items, &places, read_sum, NULL);
	}
	ARRAY_FOREACH(file, listing.files)
		if (!file->is_summed && !add_file(loader, file, true, err))
			return false;
	return true;
}

static bool add_path(struct loader *loader, const char *path, bool is_alone, struct error *err)
{
	AUTO_FREE char *name = xstrdup(strcmp(path, "-") == 0 ? "/dev/stdin" : path);
	if (is_folder(name))
		return add_folder(loader, name, is_alone, err);
	struct listed_file file = { name, window_name_start(text_base_name(name)), false, false };
	return add_file(loader, &file, false, err);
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

/* The caller frees it. */
static char *describe_forbidden(const struct loader *loader)
{
	if (loader->forbidden_count == 1)
		return xasprintf("you may not read %s, which is left out", loader->first_forbidden);
	return xasprintf("you may not read %zu folders, such as %s, which are left out",
			 loader->forbidden_count, loader->first_forbidden);
}

static bool error_nothing_chosen(const struct loader *loader, struct error *err)
{
	AUTO_FREE char *forbidden = loader->forbidden_count ? describe_forbidden(loader) : NULL;
	bool lacks_service = loader->choice->services.count && !loader->has_service;
	AUTO_FREE char *recorded =
		loader->passed_over.end_ns && !loader->has_passed_over_names
			? xasprintf("; it is from %s to %s",
				    moment_text(loader->passed_over.start_ns).text,
				    moment_text(loader->passed_over.end_ns).text)
			: xstrdup("");
	return error_set(err, "%s%s%s%s",
			 lacks_service ? "no service matches --service"
				       : "nothing was recorded in the time that was asked for",
			 lacks_service ? loader->other_service_list : recorded,
			 forbidden ? "; " : "", forbidden ?: "");
}

struct profile *loader_finish(struct loader *loader)
{
	if (!loader->merged)
		return NULL;
	profile_merger_free(TAKE(loader->merger));
	measure_time(loader);
	AUTO_FREE char *forbidden = loader->forbidden_count ? describe_forbidden(loader) : NULL;
	if (forbidden)
		profile_add_comment(loader->merged, "warning=%s", forbidden);
	return TAKE(loader->merged);
}

static bool cut_merged(struct loader *loader, struct error *err)
{
	profile_merger_free(TAKE(loader->merger));
	if (!provenance_check_timeline(loader->provenance, loader->merged,
				       loader->choice->stretch.flag, err) ||
	    !stretch_cut(&loader->choice->stretch, &loader->merged, err))
		return false;
	struct interval whole = loader->merged->timeline->whole;
	for (size_t i = 0; loader->merged->start_unix_ns && i < loader->intervals.count; i++) {
		struct interval *interval = &loader->intervals.items[i];
		interval->start_ns = MIN(MAX(interval->start_ns, whole.start_ns), whole.end_ns);
		interval->end_ns = MIN(MAX(interval->end_ns, whole.start_ns), whole.end_ns);
	}
	if (loader->choice->drops_timeline)
		profile_drop_timeline(loader->merged);
	return true;
}

/* Files outside a stretch of moments need not be read. */
static struct file_choice narrowed(struct file_choice choice)
{
	struct stretch stretch = choice.stretch;
	if (stretch.from.kind == END_FROM_START || stretch.to.kind == END_FROM_START)
		return choice;
	struct time_span *span = &choice.span;
	span->since_unix_ns = MAX(span->since_unix_ns, stretch.from.time_ns);
	if (stretch.to.kind)
		span->until_unix_ns = MIN(span->until_unix_ns ?: INT64_MAX, stretch.to.time_ns);
	return choice;
}

static void start_branches(struct loader *loader, struct offshoots *offshoots)
{
	loader->offshoots = offshoots;
	for (size_t i = 0; offshoots && i < MOST_OFFSHOOTS; i++) {
		struct branch *branch = &loader->branches[i];
		branch->choice = *loader->choice;
		branch->choice.drops_timeline |= !(offshoots->timed & 1u << i);
		if (offshoots->wanted & 1u << i)
			branch->loader = loader_create(&branch->choice, &branch->provenance);
	}
}

static bool finish_branches(struct loader *loader, struct error *err)
{
	for (size_t i = 0; i < MOST_OFFSHOOTS && !loader->makes_sum; i++) {
		struct loader *own = loader->branches[i].loader;
		if (own && own->has_stretch_to_cut && !cut_merged(own, err))
			return false;
		if (own)
			loader->offshoots->profiles[i] = loader_finish(own);
	}
	return true;
}

bool profile_load(const char *const *paths, size_t count, const struct file_choice *choice,
		  struct offshoots *offshoots, struct profile **out, struct provenance *provenance,
		  struct error *err)
{
	struct file_choice own = narrowed(*choice);
	AUTO(loader_release) struct loader *loader = loader_create(&own, provenance);
	start_branches(loader, offshoots);
	for (size_t i = 0; i < count; i++)
		if (!add_path(loader, paths[i], count == 1, err))
			return false;
	if (!(loader->merged ? !loader->has_stretch_to_cut || cut_merged(loader, err)
			     : error_nothing_chosen(loader, err)) ||
	    !finish_branches(loader, err))
		return error_prefix(err, "%s%s", paths[0], count > 1 ? " and the others" : "");
	*out = loader_finish(loader);
	return true;
}

bool provenance_check_timeline(const struct provenance *provenance, const struct profile *profile,
			       const char *needer, struct error *err)
{
	if (profile->timeline)
		return true;
	if (!provenance->untimed)
		return error_set(
			err,
			"only some of the files say when they were recorded, so they have no "
			"common timeline, which %s needs",
			needer);
	error_no_timeline(err, needer, profile);
	return error_prefix(err, "%s", provenance->untimed);
}

void provenance_free(struct provenance *provenance)
{
	ARRAY_FOREACH(file, provenance->files)
		free(*file);
	free(provenance->files.items);
}
