#include "report/html/page_data.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/heap.h"
#include "report/html/source.h"

#include <stdarg.h>
#include <string.h>

static const char template[] = {
#include "report/html/page.inc"
	'\0'
};
static const char data_mark[] = "\"REPORT_DATA\"";

json_t *page_view(int64_t total, int64_t old_total)
{
	return json_pack("{sI sI s[] s[] ss s[] s[] s[]}", "total", (json_int_t)total, "oldTotal",
			 (json_int_t)old_total, "facts", "notes", "footnote", "", "columns",
			 "sites", "changes");
}

void page_add_fact(json_t *view, const char *label, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	json_array_append_new(json_object_get(view, "facts"),
			      json_pack("[so]", label, page_text(text)));
}

struct page page_create(const char *title)
{
	json_t *data = json_pack("{so sb sb sb s{sisi} s[] s[] s{s[]s[]s{}} s{s[]s[]s[]si} s[]}",
				 "title", page_text(title), "isExact", true, "isDiff", false,
				 "isByLine", false, "runs", "old", 1, "new", 1, "metrics",
				 "functions", "frames", "functions", "lines", "places", "stacks",
				 "frames", "threads", "values", "firstOld", 0, "scopes");
	return (struct page){ .data = data };
}

void page_add_metric(struct page *page, const struct value_type *type, bool is_first_shown)
{
	if (is_first_shown)
		json_object_set_new(page->data, "metric", json_integer(page->metrics.count));
	ARRAY_PUSH(page->metrics, *type);
	ARRAY_PUSH(page->layer_of_metric, page->layer);
	json_array_append_new(
		json_object_get(page->data, "metrics"),
		json_pack("{so ss sI so*}", "name", page_text(type->name), "unit", type->unit,
			  "nanoseconds", (json_int_t)unit_nanoseconds(type->unit), "isOfHeap",
			  heap_type_named(type->name) == HEAP_TYPES ? NULL : json_true()));
	json_array_append_new(json_object_get(json_object_get(page->data, "stacks"), "values"),
			      json_array());
}

void page_add_hidden_metric(struct page *page, const struct value_type *type, size_t owner,
			    const char *role)
{
	json_t *metrics = json_object_get(page->data, "metrics");
	size_t number = page->metrics.count;
	page_add_metric(page, type, false);
	json_object_set_new(json_array_get(metrics, number), "isHidden", json_true());
	json_object_set_new(json_array_get(metrics, owner), role, json_integer(number));
}

void page_add_scope(struct page *page, const char *label, json_t *views)
{
	json_array_append_new(json_object_get(page->data, "scopes"),
			      json_pack("{so so}", "label", page_text(label), "views", views));
}

struct output {
	ARRAY(uint8_t) bytes;
};

static void put(struct output *out, const char *text, size_t size)
{
	out->bytes.items =
		array_make_room(out->bytes.items, &out->bytes.capacity, out->bytes.count + size, 1);
	memcpy(out->bytes.items + out->bytes.count, text, size);
	out->bytes.count += size;
}

/* Only `<` can end the script element that holds the data, or change how it is read. */
static int put_json(const char *text, size_t size, void *out)
{
	for (const char *bracket; (bracket = memchr(text, '<', size));) {
		put(out, text, bracket - text);
		put(out, "\\u003c", strlen("\\u003c"));
		size -= bracket + 1 - text;
		text = bracket + 1;
	}
	put(out, text, size);
	return 0;
}

struct bytes page_finish(struct page *page, struct sources *sources)
{
	json_t *files = json_array();
	ARRAY_FOREACH(file, page->files) {
		json_array_append_new(files, html_source(file, sources));
		free(file->shown.items);
	}
	json_object_set_new(page->data, "files", files);

	struct output out = { 0 };
	const char *mark = strstr(template, data_mark), *rest = mark + strlen(data_mark);
	put(&out, template, mark - template);
	json_dump_callback(page->data, put_json, &out, JSON_COMPACT | JSON_REAL_PRECISION(6));
	put(&out, rest, strlen(rest));

	json_decref(page->data);
	key_set_free(&page->function_keys);
	key_set_free(&page->frame_keys);
	key_set_free(&page->file_keys);
	free(page->function_of_key.items);
	free(page->files.items);
	free(page->metrics.items);
	free(page->layer_of_metric.items);
	free(page->stack_of);
	return (struct bytes){ out.bytes.items, out.bytes.count };
}
