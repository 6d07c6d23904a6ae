#include "formats/perf/line.h"

#include "common/text.h"
#include "formats/input/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_ADDRESS_DIGITS = 16,
	MAX_NUMBER_DIGITS = 18, /* Always fits in 64 bits. */
	MAX_COMMAND_WORDS = 64, /* Bounds the search for the thread id. */
	MAX_FLAG_LETTERS = 3,
};

static char *skip_blanks(char *text)
{
	return text + strspn(text, BLANKS);
}

static char *word_end(char *word)
{
	return word + strcspn(word, BLANKS);
}

static bool ends_word(char next)
{
	return !next || next == ' ' || next == '\t';
}

/* The ( of the module, whose name may hold parentheses as the symbol before it may. */
static char *find_module(char *text)
{
	if (!text_ends_with(text, ")"))
		return NULL;
	int depth = 0;
	for (size_t at = strlen(text); at-- > 0;) {
		depth += (text[at] == ')') - (text[at] == '(');
		if (depth == 0 && (at == 0 || ends_word(text[at - 1])))
			return text + at;
		if (depth == 0)
			break;
	}
	char *path = strstr(text, " (/");
	return path ? path + 1 : NULL;
}

static void cut_offset(char *symbol)
{
	char *plus = strrchr(symbol, '+');
	if (plus && text_starts_with(plus, "+0x") && !plus[3 + strspn(plus + 3, HEX_DIGITS)])
		*plus = '\0';
}

static const char *unless_unknown(const char *text)
{
	return *text && strcmp(text, "[unknown]") != 0 ? text : NULL;
}

bool perf_is_trace_error(const char *text)
{
	return text_starts_with(text + strspn(text, BLANKS), "instruction trace error type ");
}

bool perf_cut_extras(char *text)
{
	static const char *const marks[] = { "ABI:", "insn: ", "ilen: ", "IPC: ", "=> " };
	if (is_comment(text) || (text[0] == '|' && isdigit((unsigned char)text[1])) ||
	    perf_is_trace_error(text))
		return false;
	/* All but the last end their first word with a colon, which few frames hold. */
	for (char *at = text; (at = strpbrk(at, ":>")); at++) {
		for (size_t i = 0; i < COUNT_OF(marks); i++) {
			char *word = at - strcspn(marks[i], ":>");
			if (word >= text && (word == text || ends_word(word[-1])) &&
			    text_starts_with(word, marks[i])) {
				*word = '\0';
				return *trimmed(text);
			}
		}
	}
	return true;
}

/* Fields such as `addr` and `data_src` come before a header's frame. Each is a number that is
 * padded to the width of an address, and the frame's is the last that a name follows. */
static char *skip_to_frame(char *text)
{
	char *last = text, *last_named = NULL;
	for (char *word = text, *end = text; *word; word = skip_blanks(end)) {
		char *before = end;
		end = word_end(word);
		if (word + strspn(word, HEX_DIGITS) != end ||
		    (word != text && end - before <= MAX_ADDRESS_DIGITS))
			continue;
		last = word;
		if (*end && !ends_word(end[1]))
			last_named = word;
	}
	return last_named ?: last;
}

/* Such as a physical address, a page size or a branch stack. */
static void cut_after_module(char *frame)
{
	char *module = strstr(frame, " (/") ?: strstr(frame, " ([");
	if (module && !text_ends_with(module, ")") && strrchr(module, ')'))
		strrchr(module, ')')[1] = '\0';
}

bool perf_parse_frame(char *text, struct perf_frame *frame)
{
	text = skip_blanks(text);
	size_t digits = 0;
	while (isxdigit((unsigned char)text[digits]))
		digits++;
	if (digits == 0 || digits > MAX_ADDRESS_DIGITS || !ends_word(text[digits]))
		return false;
	*frame = (struct perf_frame){ .address = strtoull(text, NULL, 16) };
	char *symbol = skip_blanks(text + digits), *module = find_module(symbol);
	if (module) {
		module[strlen(module) - 1] = '\0';
		*module++ = '\0';
		frame->has_module_field = true;
		frame->is_inlined = strcmp(module, "inlined") == 0;
		frame->module = frame->is_inlined ? NULL : unless_unknown(module);
	}
	cut_offset(trimmed(symbol));
	frame->symbol = unless_unknown(symbol);
	return true;
}

/* Each of these reads its field if that is at *at, and then moves on to the next word. */

static bool take_number(char **at, char follower, int64_t *number)
{
	char *digits = *at + (text_starts_with(*at, "-1")), *end = digits + strspn(digits, DIGITS);
	if (end == digits || end - digits > MAX_NUMBER_DIGITS ||
	    !(follower ? *end == follower : ends_word(*end)))
		return false;
	*number = strtoll(*at, NULL, 10);
	*at = skip_blanks(end + (follower != 0));
	return true;
}

static void skip_cpu_and_flags(char **at)
{
	char *inside = *at + 1;
	int64_t cpu;
	if (**at == '[' && take_number(&inside, ']', &cpu))
		*at = inside;
	size_t letters = strspn(*at, "KUHGgMESp");
	if (letters && letters <= MAX_FLAG_LETTERS && ends_word((*at)[letters]))
		*at = skip_blanks(*at + letters);
}

static bool take_time(char **at, double *seconds)
{
	char *end = *at + strspn(*at, DIGITS ".");
	if (end == *at || *end != ':' || !ends_word(end[1]))
		return false;
	*seconds = strtod(*at, NULL);
	*at = skip_blanks(end + 1);
	return true;
}

/* Returns where the event's name ends, or NULL. */
static char *take_event(char **at)
{
	char *end = word_end(*at);
	if (end - *at < 2 || end[-1] != ':' || *at + strspn(*at, DIGITS ".") == end - 1)
		return NULL;
	*at = skip_blanks(end);
	return end - 1;
}

static bool parse_from_ids(char *at, bool has_command, struct perf_header *header)
{
	*header = (struct perf_header){ .event = "", .pid = -1, .period = -1 };
	take_number(&at, '/', &header->pid);
	if (!take_number(&at, 0, &header->tid))
		return false;
	skip_cpu_and_flags(&at);
	bool has_time = take_time(&at, &header->seconds);
	header->is_sample = !text_starts_with(at, "PERF_RECORD_");
	take_number(&at, 0, &header->period);
	char *event = at, *event_end = take_event(&at);
	if (!has_time && !(event_end && has_command))
		return false;
	if (event_end) {
		*event_end = '\0';
		header->event = event;
	}
	header->rest = skip_to_frame(at);
	cut_after_module(header->rest);
	return true;
}

bool perf_parse_header(char *text, struct perf_header *header)
{
	if (!strstr(text, ": ") && !strstr(text, ":\t") && !text_ends_with(text, ":"))
		return false; /* Most lines are frames, and are done with here. */
	char *command = skip_blanks(text), *word = command;
	for (int i = 0; *word && i < MAX_COMMAND_WORDS; i++, word = skip_blanks(word_end(word))) {
		if (!parse_from_ids(word, i > 0, header))
			continue;
		if (i > 0)
			word[-1] = '\0';
		header->command = i > 0 ? trimmed(command) : "";
		return true;
	}
	return false;
}

bool perf_parse_source(char *text, const char **file, int64_t *line)
{
	char *mark = strstr(text, " (inlined)"), *end = mark ? mark : text + strlen(text);
	char *colon = memrchr(text, ':', end - text);
	*file = NULL;
	*line = 0;
	if (!ends_word(*text))
		return false;
	if (!colon || colon + 1 == end || colon + 1 + strspn(colon + 1, DIGITS) != end)
		return end > text && end[-1] == ']'; /* `MODULE[ADDRESS]` */
	*colon = '\0';
	*line = strtoll(colon + 1, NULL, 10);
	if (*line)
		*file = skip_blanks(text);
	return true;
}
