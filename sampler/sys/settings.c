#include "sampler/sys/settings.h"

#include "common/numbers.h"
#include "common/program_list.h"
#include "common/protocol/call_table.h"
#include "common/protocol/heap_period.h"
#include "common/protocol/poll_budget.h"
#include "common/tick_path.h"
#include "sampler/sys/environment.h"
#include "sampler/sys/glibc.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	EXACT_HZ = 20,
	MAX_GPERFTOOLS_HZ = 4000,
	MAX_NAME = 255,
};
_Static_assert(2 * MAX_NAME + WIRE_MAX_COMMAND + WIRE_MAX_LABELS + 4 <= sizeof settings.strings,
	       "no room");

READ_BY_TICK struct settings settings;

/* `choices` are separated by ", ". The first is the default. */
static bool read_choice(const char *variable, const char *choices, unsigned *index,
			struct error *err)
{
	const char *value = environment_get(variable), *choice = choices;
	for (*index = 0; value; ++*index) {
		size_t length = strcspn(choice, ",");
		if (strlen(value) == length && memcmp(value, choice, length) == 0)
			break;
		if (!choice[length])
			return error_set(err, "%s=%s is not one of: %s", variable, value, choices);
		choice += length + strlen(", ");
	}
	return true;
}

/* gperftools passes over a rate that makes no sense. */
static long usual_hz(void)
{
	long hz = strtol(environment_get("CPUPROFILE_FREQUENCY") ?: "", NULL, 10);
	return hz > 0 ? MIN(hz, MAX_GPERFTOOLS_HZ) : WIRE_DEFAULT_HZ;
}

static void follow_gperftools(void)
{
	if (!environment_get("SLEEPY_OUTPUT"))
		settings.gperftools_path = environment_get("CPUPROFILE");
	settings.gperftools_wall = environment_get("SLEEPY_WALL")
					   ? settings.wall
					   : environment_has("CPUPROFILE_REALTIME");
	if (settings.gperftools_path)
		settings.wall = settings.gperftools_wall;
}

static bool read_rate(struct error *err)
{
	const char *value = environment_get("SLEEPY_HZ");
	char *end = NULL;
	long hz = value ? strtol(value, &end, 10) : usual_hz();
	if (hz < 1 || hz > WIRE_MAX_HZ || (end && *end))
		return error_set(err, "SLEEPY_HZ=%s is not a whole number from 1 to %d", value,
				 WIRE_MAX_HZ);
	settings.period_ns = SECOND_NS / hz;
	return true;
}

/* A private collector reads it for itself, but has nobody to tell. */
static bool check_poll_budget(struct error *err)
{
	const char *value = environment_get("SLEEPY_POLL_BUDGET");
	return !value || poll_budget_parse(value, &(int64_t){ 0 }) ||
	       error_set(err, "SLEEPY_POLL_BUDGET=%s is not " POLL_BUDGET_FORM, value);
}

static bool check_labels(const char *labels, struct error *err)
{
	if (labels && strlen(labels) > WIRE_MAX_LABELS)
		return error_set(err, "SLEEPY_LABELS is longer than %d bytes", WIRE_MAX_LABELS);
	for (const char *at = labels; at && *at; at += *at == ',') {
		size_t key = strcspn(at, "=,");
		if (key == 0 || at[key] != '=')
			return error_set(err,
					 "SLEEPY_LABELS=%s is not of the form key=value,key=value",
					 labels);
		at += strcspn(at, ",");
	}
	return true;
}

static void choose_exact_modes(bool calls)
{
	bool imports = environment_get("SLEEPY_IMPORTS") || environment_get("SLEEPY_CALLERS_OF");
	settings.exact_modes = (calls ? CALL_MODE_HOOKS : 0) | (imports ? CALL_MODE_IMPORTS : 0);
	if (!settings.exact_modes)
		return;
	/* Ticks remain, to keep the connection. */
	settings.period_ns = SECOND_NS / EXACT_HZ;
	settings.engine = WIRE_ENGINE_NONE;
	settings.wall = false;
}

static bool choose_heap(bool takes_heapprofile, struct error *err)
{
	unsigned is_asked_for;
	const char *period = environment_get("SLEEPY_HEAP_PERIOD");
	if (!read_choice("SLEEPY_HEAP", "0, 1", &is_asked_for, err))
		return false;
	if (period && !heap_period_parse(period, &settings.heap_period))
		return error_set(err, "SLEEPY_HEAP_PERIOD=%s is not " HEAP_PERIOD_FORM, period);
	if (is_asked_for && settings.exact_modes)
		return error_set(err, "SLEEPY_HEAP=1 goes with samples, not with counting calls");
	if (takes_heapprofile && !environment_get("SLEEPY_HEAP") &&
	    !environment_get("SLEEPY_OUTPUT") && !settings.gperftools_path && !settings.exact_modes)
		settings.gperftools_heap_prefix = environment_get("HEAPPROFILE");
	settings.heap = settings.chosen && (is_asked_for || settings.gperftools_heap_prefix);
	return true;
}

/* Returns how much of `room` is left. */
static size_t append(const char *text, size_t room)
{
	size_t length = text ? strnlen(text, room) : 0;
	if (length)
		memcpy(settings.strings + settings.strings_size, text, length);
	settings.strings_size += length;
	return room - length;
}

static void add_string(const char *text, size_t room)
{
	append(text, room);
	settings.strings[settings.strings_size++] = '\0';
}

static void add_command(void)
{
	size_t room = WIRE_MAX_COMMAND;
	char **arguments = (char **)__libc_stack_end + 1;
	if (arguments[0] != program_invocation_name) /* The loader was run by name. */
		append(program_invocation_name, room);
	else
		for (size_t i = 0; arguments[i] && room; i++)
			room = append(arguments[i], append(i ? " " : NULL, room));
	add_string(NULL, 0);
}

bool settings_read(bool takes_heapprofile, struct error *err)
{
	unsigned engine, transport, cpu_only, calls;
	const char *labels = environment_get("SLEEPY_LABELS");
	if (!read_rate(err) || !check_poll_budget(err) ||
	    !read_choice("SLEEPY_ENGINE", "auto, timer, itimer, perf", &engine, err) ||
	    !read_choice("SLEEPY_TRANSPORT", "auto, ring, socket", &transport, err) ||
	    !read_choice("SLEEPY_WALL", "1, 0", &cpu_only, err) ||
	    !read_choice("SLEEPY_CALLS", "0, 1", &calls, err) || !check_labels(labels, err))
		return false;
	settings.engine = engine;
	settings.transport = transport;
	settings.wall = !cpu_only;
	follow_gperftools();
	settings.chosen =
		program_list_chooses(environment_get("SLEEPY_PROGRAMS"), program_invocation_name);
	if (settings.chosen)
		choose_exact_modes(calls);
	if (!choose_heap(takes_heapprofile, err))
		return false;
	add_string(program_invocation_short_name, MAX_NAME);
	add_command();
	add_string(environment_get("SLEEPY_SERVICE"), MAX_NAME);
	add_string(labels, WIRE_MAX_LABELS);
	return true;
}
