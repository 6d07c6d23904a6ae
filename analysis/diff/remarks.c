#include "analysis/diff/remarks.h"

#include "common/clock.h"
#include "common/text.h"
#include "formats/profile/address.h"
#include "formats/profile/names.h"

#include <math.h>
#include <string.h>

const char *diff_pairing_name(enum diff_pairing pairing)
{
	static const char *const names[] = {
		[DIFF_SAME] = "same",	      [DIFF_MOVED] = "moved",
		[DIFF_EDITED] = "edited",     [DIFF_GUESSED] = "guessed",
		[DIFF_OLD_ONLY] = "old only", [DIFF_NEW_ONLY] = "new only",
	};
	return names[pairing];
}

const char *diff_verdict(const struct diff *diff)
{
	if (isnan(diff->whole.margin))
		return "";
	if (diff->whole.significant)
		return ", more than noise";
	return diff_failure(diff) ? "; a row rose by more than noise" : ", within noise";
}

char *diff_crowding_note(const struct diff *diff)
{
	const double notable_share = 0.05, unit_ns = (double)unit_nanoseconds(diff->unit);
	double old_ns = side_scale(diff->old) * diff->old.runnable_ns,
	       new_ns = diff->new.runnable_ns;
	if (!metric_holds_waits(diff->metric) ||
	    fmax(old_ns, new_ns) <= notable_share * unit_ns * (double)diff->old_total)
		return NULL;
	return xasprintf("waits for a CPU took %.3f s before and %.3f s now; %s",
			 old_ns / SECOND_NS, new_ns / SECOND_NS,
			 diff->options.is_gate ? "they are no regression, and are left out"
					       : "--metric cpu leaves them out");
}

const char *diff_noise_note(const struct diff *diff)
{
	bool has_runs = diff->old.run_count + diff->new.run_count > 2;
	if (diff->has_calls && !has_runs)
		return isnan(diff->whole.margin)
			       ? "The numbers of calls are exact. Times vary from run to run; a "
				 "folder of runs on either side would show by how much."
			       : "The numbers of calls are exact, so every change counts.";
	if (isnan(diff->whole.margin))
		return "These profiles do not say how many samples they took, so noise cannot be "
		       "told from change. A folder of runs on either side would show it.";
	if (has_runs)
		return "A significant change exceeds both sampling noise and the variation between "
		       "runs (95%, allowing for the number of rows). That does not cover a "
		       "machine's drift from one side to the other, unless old and new runs took "
		       "turns.";
	return "A significant change exceeds sampling noise (95%, allowing for the number of "
	       "rows). That does not cover a machine's own drift, which can be larger; a folder "
	       "of runs on either side shows the variation between runs.";
}

static void warn_of_side(struct diff *diff, const struct table *table)
{
	const struct profile *profile = table->side.merged;
	for (size_t i = 0; i < profile->comments.count; i++) {
		const char *warning = comment_value(profile->comments.items[i], "warning");
		if (warning)
			ARRAY_PUSH(diff->warnings, xasprintf("%s: %s", table->side.name, warning));
	}
	if (table->total == 0)
		ARRAY_PUSH(diff->warnings,
			   xasprintf("%s: it has no %s at all", table->side.name, diff->metric));
	if (diff->options.by_function)
		return;
	ARRAY_FOREACH(file, table->prints.files) {
		if (!file->is_mixed && file->age == SOURCE_AGE_AS_BUILT)
			continue;
		ARRAY_PUSH(diff->warnings,
			   xasprintf("%s: %s %s, so its lines may be paired wrongly",
				     table->side.name, text_base_name(file->path),
				     file->is_mixed ? "differs between the runs"
						    : "was newer than the program"));
		break; /* After a checkout, all of them are. */
	}
}

static bool is_unpaired(const struct diff_row *row)
{
	return row->pairing == DIFF_OLD_ONLY || row->pairing == DIFF_NEW_ONLY;
}

void add_warnings(struct diff *diff, const struct table *old, const struct table *new)
{
	warn_of_side(diff, old);
	warn_of_side(diff, new);
	const struct diff_row *guessed = NULL, *unnamed = NULL;
	ARRAY_FOREACH(row, diff->rows) {
		if (!guessed && row->pairing == DIFF_GUESSED && !row->is_echo)
			guessed = row;
		if (!unnamed && row->significant && is_unpaired(row) &&
		    is_address_name(row->function))
			unnamed = row;
	}
	if (guessed)
		ARRAY_PUSH(diff->warnings,
			   xasprintf("without fingerprints to go by, as in %s, lines are paired by "
				     "guess; --by function needs none",
				     *guessed->file ? text_base_name(guessed->file)
						    : guessed->function));
	if (unnamed)
		ARRAY_PUSH(
			diff->warnings,
			xasprintf("code without symbols, such as %s, cannot be followed from one "
				  "build to another",
				  unnamed->function));
}
