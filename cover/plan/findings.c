#include "cover/plan/findings.h"

#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>

void findings_note(struct findings *findings, const char *format, ...)
{
	struct error note;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(note.message, sizeof note.message, format, arguments);
	va_end(arguments);
	char *shown = text_for_terminal(note.message);
	ARRAY_FOREACH(earlier, findings->notes) {
		if (!strcmp(*earlier, shown)) {
			free(shown);
			return;
		}
	}
	ARRAY_PUSH(findings->notes, shown);
}

void findings_note_edits(struct findings *findings, const struct counts *merged)
{
	if (merged->edited_path)
		findings_note(findings,
			      "%s was edited between the merged runs, so its lines do not match",
			      merged->edited_path);
}

void findings_free(struct findings *findings)
{
	counts_free(&findings->counts);
	ARRAY_FOREACH(note, findings->notes)
		free(*note);
	free(findings->notes.items);
}
