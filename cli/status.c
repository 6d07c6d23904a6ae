/* sleepy status: what the running collector is doing. */
#include "cli/commands.h"
#include "cli/options/options.h"
#include "cli/status_query.h"
#include "common/suggest.h"
#include "report/terminal/messages.h"
#include "report/text/status_text.h"

#include <stdlib.h>

static const char help[] =
	"Usage: sleepy status [--socket PATH] [--format text|json]\n"
	"\n"
	"Shows the running sleepyd's services, rates, losses and disk use.\n"
	"\n"
	"  --socket PATH    where it listens (SLEEPY_SOCKET, or where programs look for it)\n"
	"  --format FORMAT  text or json\n"
	"  --help\n"
	"\n"
	"Example:\n"
	"  sleepy status --socket /tmp/s.sock\n";

struct request {
	const char *socket;
	bool is_json;
};

static bool parse(int argc, char **argv, struct request *request, struct error *err)
{
	static const struct option options[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "format", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const char *const formats[] = { "text", "json", NULL };
	for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
		if (option == 'h') {
			fputs(help, stdout);
			exit(end_after_output());
		} else if (option == 's') {
			request->socket = optarg;
		} else if (option == 'f') {
			int format = option_choice("--format", optarg, formats, err);
			if (format < 0)
				return false;
			request->is_json = format == 1;
		} else {
			return error_bad_option(err, option, argv, options);
		}
	}
	return optind == argc || error_set(err, "unexpected argument '%s'", argv[optind]);
}

int command_status(int argc, char **argv)
{
	struct request request = { 0 };
	struct error err;
	if (!parse(argc, argv, &request, &err))
		return end_with_bad_usage("status", "%s", err.message);
	json_t *status;
	if (!status_query(request.socket, &status, &err))
		return end_with_error(&err);
	if (request.is_json) {
		json_object_del(status, "meanings");
		json_dumpf(status, stdout,
			   JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
		putchar('\n');
	} else {
		status_print(status);
	}
	json_decref(status);
	return end_after_output();
}
