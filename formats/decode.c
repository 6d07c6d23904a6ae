#include "formats/decode.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "formats/input/lines.h"
#include "formats/other/folded.h"
#include "formats/other/gperftools.h"
#include "formats/perf/script.h"
#include "formats/pprof/pprof.h"

#include <iconv.h>
#include <string.h>

#define READABLE "pprof, gperftools, folded stacks or 'perf script' text"

enum { HEAD_SIZE = 4096 };

static const struct text_format {
	bool (*recognises)(const char *first_line);
	bool (*decode)(struct bytes content, struct profile **out, struct error *err);
} text_formats[] = {
	{ gperftools_heap_recognises, gperftools_heap_decode },
	{ perf_script_recognises, perf_script_decode },
	{ folded_recognises, folded_decode }, /* Last: the others may end in a number too. */
};

static bool starts_with(struct bytes head, const char *prefix)
{
	return head.size >= strlen(prefix) && memcmp(head.data, prefix, strlen(prefix)) == 0;
}

static bool holds(struct bytes head, const char *text)
{
	return memmem(head.data, head.size, text, strlen(text));
}

/* What to tell someone who hands over a file that is related, but cannot be read. */
static const char *advice_for(struct bytes head)
{
	if (starts_with(head, "PERFILE2"))
		return "this is perf's own format; turn it into text with 'perf script'";
	if (starts_with(head, "\177ELF"))
		return "this is a program, not a profile; give it with --binary";
	if (starts_with(head, "# callgrind format") ||
	    (holds(head, "\nevents: ") && holds(head, "\nfn=")))
		return "a callgrind file has no whole stacks, so Sleepy only writes that format";
	if (holds(head, "\"$schema\"") && holds(head, "speedscope"))
		return "Sleepy only writes speedscope's JSON; it reads " READABLE;
	return NULL;
}

/* Protobuf's tags and small numbers are the lowest bytes, which text does not hold. */
static bool is_text(struct bytes head)
{
	for (size_t i = 0; i < head.size; i++)
		if (head.data[i] < '\t')
			return false;
	return head.size > 0;
}

static bool decode_text(struct bytes content, struct profile **out, struct error *err)
{
	AUTO_FREE char *first_line = NULL;
	if (!lines_first(content, &first_line, err))
		return false;
	if (!first_line)
		return error_set(err, "the file is empty but for blank lines and comments");
	for (size_t i = 0; i < COUNT_OF(text_formats); i++)
		if (text_formats[i].recognises(first_line))
			return text_formats[i].decode(content, out, err);
	return bad_line(&(struct line){ first_line, true }, "the start of " READABLE, err);
}

/* PowerShell saves what a command prints in UTF-16. */
static bool decode_utf16(struct bytes content, struct profile **out, struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if (converter == (iconv_t)-1)
		return error_set(err, "this system cannot convert UTF-16; save the file as UTF-8");
	size_t room = 2 * content.size, left = content.size;
	AUTO_FREE char *text = xcalloc(room, 1);
	char *from = (char *)content.data, *to = text;
	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	if (left)
		return error_set(err, "its UTF-16 text is damaged or cut short");
	return decode_text((struct bytes){ (uint8_t *)text, to - text }, out, err);
}

static bool starts_as_text(struct bytes content)
{
	AUTO_FREE char *first_line = NULL;
	struct error ignored;
	return lines_first(content, &first_line, &ignored) && first_line &&
	       (perf_script_recognises(first_line) || folded_recognises(first_line));
}

bool profile_decode(struct bytes content, struct profile **out, struct error *err)
{
	struct bytes plain = gzip_unpack_small(content);
	AUTO_FREE uint8_t *unpacked = plain.data;
	content = unpacked ? plain : content;
	if (starts_with(content, "\xff\xfe") || starts_with(content, "\xfe\xff"))
		return decode_utf16(content, out, err);
	AUTO(gzip_reader_release) struct gzip_reader *reader = gzip_reader_create(content);
	struct bytes head;
	if (!gzip_peek(reader, HEAD_SIZE, &head, err))
		return false;
	head.size = MIN(head.size, HEAD_SIZE);

	if (gperftools_cpu_recognises(head))
		return gperftools_cpu_decode(content, out, err);
	/* pprof has no signature, so only reading it tells. */
	if (pprof_decode(content, out, err))
		return true;
	if (advice_for(head))
		return error_set(err, "%s", advice_for(head));
	return (is_text(head) || starts_as_text(content)) && gzip_check(content, err) &&
	       decode_text(content, out, err);
}
