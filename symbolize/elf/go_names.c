#include "symbolize/elf/go_names.h"

#include "common/elf/go_table.h"
#include "common/key_set.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

struct go_names {
	struct elf_image *file;
	struct go_table *table;
	struct key_set known;
	ARRAY(char *) texts;
	struct go_frame found[GO_MOST_INLINED];
};

struct go_names *go_names_open(int fd)
{
	struct elf_image *file;
	struct error unused;
	if (!elf_image_open(fd, &file, &unused))
		return NULL;
	struct go_table *table = go_table_open(file);
	if (!table) {
		elf_image_close(file);
		return NULL;
	}
	struct go_names *names = xcalloc(1, sizeof *names);
	names->file = file;
	names->table = table;
	return names;
}

void go_names_close(struct go_names *names)
{
	if (!names)
		return;
	ARRAY_FOREACH(text, names->texts)
		free(*text);
	free(names->texts.items);
	key_set_free(&names->known);
	go_table_close(names->table);
	elf_image_close(names->file);
	free(names);
}

static const char *keep(struct go_names *names, const char *text)
{
	struct key key = key_set_add(&names->known, text, strlen(text));
	if (key.number >= names->texts.count)
		ARRAY_PUSH(names->texts, xstrdup(text));
	return *text ? names->texts.items[key.number] : NULL;
}

size_t go_names_lookup(struct go_names *names, uint64_t elf_addr, struct source_frame *frames,
		       size_t capacity)
{
	size_t all = go_table_frames(names->table, elf_addr, names->found),
	       count = MIN(all, capacity);
	for (size_t i = 0; i < count; i++) {
		const struct go_frame *frame = &names->found[all - count + i];
		const char *name = keep(names, frame->name);
		frames[i] = (struct source_frame){ name,	name,
						   NULL,	keep(names, frame->file),
						   frame->line, frame->start_line };
	}
	return count;
}
