/* A line that a user typed, as a pattern or another value, then the symbols that it is tried on. */
#include "analysis/select/near_names.h"
#include "common/parse_seconds.h"
#include "common/parse_time.h"
#include "common/protocol/process_tree.h"
#include "daemon/service/store/store_names.h"
#include "formats/profile/pattern.h"
#include "formats/window_name.h"
#include "report/resolve/names.h"
#include "symbolize/names/demangle.h"
#include "symbolize/names/source_path.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { LONGEST_LINE = 200 };

/* glibc takes exponential time and memory over repeated repetitions and back references. */
static bool is_costly_regex(const char *text)
{
	size_t repetitions = 0;
	for (const char *at = text; *at; at++)
		repetitions += strchr("*+?", *at) ? 1 : strchr("{\\", *at) ? 5 : 0;
	return text[0] == '/' && repetitions > 4;
}

static void add_frame(struct profile *profile, const char *symbol)
{
	struct function_name name = demangle(symbol);
	struct function function = { name.function, name.linkage_name, symbol, 1 };
	struct location location = {
		.mapping = profile_add_mapping(profile, &(struct mapping){ .path = symbol }),
		.function = profile_add_function(profile, &function),
	};
	profile_add_location(profile, &location);
	function_name_free(&name);
	free(simplified_name(&(struct function){ symbol, symbol, "", 1 }));
}

static void try_as_other_values(const char *text)
{
	struct error err;
	struct tree tree;
	int64_t ns;
	REQUIRE(!parse_moment("--since", text, &ns, &err) || ns > 0);
	REQUIRE(!parse_seconds("--duration", text, &ns, &err) || ns >= 0);
	tree_parse(text, &tree);
	window_name_start(text);
	free(window_name_service(text));
	free(source_path("/src/../build", text));

	struct file_name service;
	REQUIRE(!read_window_name(text, &ns) || strcmp(name_window(ns).text, text) == 0);
	REQUIRE(!read_service_folder(text, &service) || strchr(text, '~') ||
		strcmp(name_service_folder(service.text).text, text) == 0);
	REQUIRE(!strchr(name_service_folder(text).text, '/'));
}

void fuzz(struct bytes input)
{
	AUTO_FREE char *text = take_line(&input);
	AUTO(pattern_free) struct pattern pattern = { 0 };
	struct error err = { "" };
	try_as_other_values(text);
	if (is_costly_regex(text))
		return;
	if (!pattern_parse(text, &pattern, &err)) {
		check_error(&err);
		return;
	}
	AUTO(profile_release) struct profile *profile = profile_create();
	while (input.size) {
		AUTO_FREE char *symbol = take_line(&input);
		if (strlen(symbol) <= LONGEST_LINE)
			add_frame(profile, symbol);
	}
	size_t count = profile->locations.count;
	AUTO_FREE bool *matches = xcalloc(count + 1, sizeof *matches);
	bool any = pattern_mark(&pattern, profile, matches);
	REQUIRE(any == (memchr(matches, true, count) != NULL));
	AUTO(near_names_free) struct near_names near = { 0 };
	near_names_of_pattern(&near, &pattern, profile);
}
