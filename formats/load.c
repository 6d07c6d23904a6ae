#include "formats/load.h"

#include "common/cleanup.h"
#include "common/parse_time.h"
#include "common/text.h"
#include "formats/decode.h"
#include "formats/loader.h"
#include "formats/profile/limits.h"
#include "formats/window_name.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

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
		loader_note_other_service(loader, *service);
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

static bool error_nothing_chosen(const struct loader *loader, struct error *err)
{
	AUTO_FREE char *forbidden =
		loader->forbidden_count ? loader_describe_forbidden(loader) : NULL;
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
