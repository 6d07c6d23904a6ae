/* What to tell a user whose pattern or glob matches nothing. */
#include "analysis/select/near_names.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/labels.h"
#include "report/selection.h"
#include "report/terminal/messages.h"

#include <stdio.h>
#include <string.h>

static void append_name(struct error *err, const char *opening, const char *name)
{
	size_t used = strlen(err->message);
	snprintf(err->message + used, sizeof err->message - used, "%s'%s'", opening, name);
}

static void append_names(struct error *err, const char *opening, const struct near_names *names)
{
	for (size_t i = 0; i < names->count; i++) {
		/* Distant names are only better than none. */
		if (names->items[i].distance >= NOT_NEAR && names->items[0].distance < NOT_NEAR)
			break;
		append_name(err, i ? ", " : opening, names->items[i].text);
	}
}

bool error_no_match(struct error *err, const struct pattern *pattern, const struct profile *profile)
{
	AUTO(near_names_free) struct near_names names = { 0 };
	near_names_of_pattern(&names, pattern, profile);
	error_set(err, "'%s' matches nothing that was recorded%s", pattern->text,
		  names.count ? "" : "; 'sleepy report --by function' lists the names");
	append_names(err, "; did you mean ", &names);
	return false;
}

static bool pattern_is_found(const struct pattern *pattern, const struct selection *selections,
			     size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		const struct profile *profile = selections[i].threads;
		AUTO_FREE bool *matches = xcalloc(profile->locations.count, sizeof *matches);
		if (pattern_mark(pattern, profile, matches))
			return true;
	}
	return error_no_match(err, pattern, selections[count - 1].threads);
}

struct entity_kind {
	const char *noun;
	struct entity (*of_sample)(const struct sample *);
	const char *const *globs;
	size_t glob_count;
};

static bool entity_is_found(const struct entity_kind *kind, const char *glob,
			    const struct selection *selections, size_t count, struct error *err)
{
	AUTO(near_names_free) struct near_names names = { 0 };
	const char *previous = NULL;
	for (size_t i = 0; i < count; i++) {
		ARRAY_FOREACH(sample, selections[i].loaded->samples) {
			struct entity entity = kind->of_sample(sample);
			if (entity_matches(entity, glob))
				return true;
			if (*entity.name && entity.name != previous)
				near_names_offer(&names, entity.name,
						 name_distance(glob, entity.name));
			previous = entity.name;
		}
	}
	error_set(err, "--%s '%s' matches nothing that was recorded%s", kind->noun, glob,
		  names.count ? "" : "; this profile has no such names");
	append_names(err, "; did you mean ", &names);
	return false;
}

bool selection_check_label(const struct selection *selection, const char *key, struct error *err)
{
	AUTO(key_set_free) struct key_set others = { 0 };
	error_set(err, "no sample has the label '%s'", key);
	ARRAY_FOREACH(sample, selection->loaded->samples) {
		for (uint32_t i = 0; i < sample->label_count; i++) {
			const char *other = sample->labels[i].key;
			if (strcmp(other, key) == 0)
				return true;
			struct key known = key_set_add(&others, &other, sizeof other);
			if (known.is_new)
				append_name(err, known.number ? ", " : "; there are ", other);
		}
	}
	return !selection->loaded->samples.count;
}

/* Counts a miss. It is a failure only if it is the last of a list that says what to keep. */
static bool tolerate_miss(size_t *hopes, const struct error *err)
{
	if (--*hopes == 0)
		return false;
	print_warning(err);
	return true;
}

static bool check_tasks(const struct entity_kind *kind, const struct selection *selections,
			size_t count, struct error *err)
{
	size_t hopes = kind->glob_count;
	for (size_t i = 0; i < kind->glob_count; i++)
		if (!entity_is_found(kind, kind->globs[i], selections, count, err) &&
		    !tolerate_miss(&hopes, err))
			return false;
	return true;
}

static bool value_is_found(const char *flag, const char *text, const struct selection *selections,
			   size_t count, struct error *err)
{
	bool is_state = strcmp(flag, "--state") == 0;
	AUTO_FREE char *key = is_state ? xstrdup("state") : xstrndup(text, strcspn(text, "="));
	const char *glob = is_state ? text : text + strlen(key) + 1;
	AUTO(near_names_free) struct near_names names = { 0 };
	AUTO(key_set_free) struct key_set seen = { 0 };
	for (size_t i = 0; i < count; i++) {
		ARRAY_FOREACH(sample, selections[i].loaded->samples) {
			if ((is_state ? sample_has_state : sample_has_label)(sample, text))
				return true;
			const char *value = sample_label(sample, key);
			if (*value && key_set_add(&seen, value, strlen(value)).is_new)
				near_names_offer(&names, value, name_distance(glob, value));
		}
	}
	if (!names.count && !selection_check_label(&selections[count - 1], key, err))
		return error_prefix(err, "%s", flag);
	error_set(err, "%s '%s' matches nothing that was recorded", flag, text);
	append_names(err, "; did you mean ", &names);
	return false;
}

static bool check_values(const char *flag, const char *const *texts, size_t text_count,
			 const struct selection *selections, size_t count, struct error *err)
{
	size_t hopes = text_count;
	for (size_t i = 0; i < text_count; i++)
		if (!value_is_found(flag, texts[i], selections, count, err) &&
		    !tolerate_miss(&hopes, err))
			return false;
	return true;
}

bool selection_check(const struct selection_options *options, const struct selection *selections,
		     size_t count, struct error *err)
{
	static const char *const flags[] = { "--only", "--except", "--focus", "--ignore" };
	const struct filter *filter = &options->filter;
	const struct entity_kind kinds[] = {
		{ "process", sample_process, filter->processes.items, filter->processes.count },
		{ "thread", sample_thread, filter->threads.items, filter->threads.count },
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (!check_tasks(&kinds[i], selections, count, err))
			return false;
	if (!check_values("--state", filter->states.items, filter->states.count, selections, count,
			  err) ||
	    !check_values("--label", filter->labels.items, filter->labels.count, selections, count,
			  err))
		return false;

	for (int action = 0; action < FILTER_ACTIONS; action++) {
		bool keeps = action == FILTER_ONLY || action == FILTER_FOCUS;
		size_t hopes = keeps ? filter->patterns[action].count : SIZE_MAX;
		ARRAY_FOREACH(pattern, filter->patterns[action]) {
			if (pattern_is_found(pattern, selections, count, err))
				continue;
			error_prefix(err, "%s", flags[action]);
			if (!tolerate_miss(&hopes, err))
				return false;
		}
	}
	return true;
}
