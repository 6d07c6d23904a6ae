/* `sleepy view`: writes the HTML report and hands it to a browser. */
#include "cli/read_command.h"
#include "cli/view_browser.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "report/html/html.h"

#include <errno.h>
#include <stdio.h>

static const char help[] =
	"Usage: sleepy view [OPTION...] FILE...\n"
	"\n"
	"Opens the HTML report in the browser that $BROWSER names, or else through\n"
	"xdg-open, and prints where its file is.\n"
	"\n"
	"  -o, --output FILE       keep the report there (default: a temporary file)\n";

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ 0 },
};

static bool apply_option(void *output, int option, const char *value, struct error *err)
{
	(void)option;
	*(const char **)output = value;
	return *value || error_set(err, "--output takes a file's name");
}

/* In a folder of its own, which others cannot read: the report holds source code. It has to
 * outlive this process, as a browser opens it in its own time. */
static bool temporary_path(char **path, struct error *err)
{
	const char *parent = getenv("TMPDIR");
	if (!parent || !*parent)
		parent = "/tmp";
	AUTO_FREE char *folder = xasprintf("%s/sleepy-XXXXXX", parent);
	if (!mkdtemp(folder))
		return error_from_errno(err, errno, "cannot make a folder in %s", parent);
	*path = xasprintf("%s/report.html", folder);
	return true;
}

static bool write_report(const struct reading *reading, const struct selection *selection,
			 char **path, struct error *err)
{
	const char *output = *(const char **)reading->request;
	if (output)
		*path = xstrdup(output);
	else if (!temporary_path(path, err))
		return false;
	struct bytes page = html_report(selection, &reading->options);
	bool is_written = file_write(*path, page, FILE_PRIVATE, err);
	free(page.data);
	return is_written;
}

static bool view(const struct reading *reading, const struct selection *selection,
		 struct error *err)
{
	AUTO_FREE char *path = NULL;
	if (!write_report(reading, selection, &path, err))
		return false;
	/* An absolute path cannot be taken for an option or a web address. */
	AUTO_FREE char *absolute = realpath(path, NULL);
	AUTO_FREE char *shown = text_for_terminal(absolute ?: path);
	printf("%s\n", shown);
	fflush(stdout);
	if (absolute && !browser_open(absolute, err)) {
		AUTO_FREE char *reason = text_for_terminal(err->message);
		fprintf(stderr, "sleepy: %s; open %s in a browser yourself\n", reason, shown);
	}
	return true;
}

static void ask_for_page(const void *request, struct selection_options *options)
{
	(void)request;
	html_prepare(options);
}

static const struct reading_command command = {
	.name = "view",
	.help = help,
	.example = "  sleepy view app.pb.gz\n"
		   "  BROWSER=firefox sleepy view --thread 'worker*' profiles/\n",
	.short_options = "o:",
	.long_options = long_options,
	.apply = apply_option,
	.uses_timeline = always,
	.ask_for_derived = ask_for_page,
	.show = view,
};

int command_view(int argc, char **argv)
{
	const char *request = NULL;
	return reading_main(&command, &request, argc, argv);
}
