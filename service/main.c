/* sleepyd: reads the command line, and runs the service or a private collector. */
#include "common/cleanup.h"
#include "common/memory.h"
#include "common/paths.h"
#include "common/seconds.h"
#include "common/version.h"
#include "daemon/log.h"
#include "daemon/private.h"
#include "service/service.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { STATUS_FAILED = 1, STATUS_BAD_USAGE = 2 };

static const char usage[] =
	"Usage: sleepyd [--socket PATH] [--dir DIR] [--window SECONDS]\n"
	"\n"
	"Collects samples from programs that run with LD_PRELOAD=libsleepy.so, and writes\n"
	"a pprof file under DIR/SERVICE/ for each window and when a service ends.\n"
	"\n"
	"  --socket PATH     where to listen ($XDG_RUNTIME_DIR/" USER_SOCKET_NAME ";\n"
	"                    for root, " SYSTEM_SOCKET ")\n"
	"  --dir DIR         where to write (~/.local/state/sleepy; for root, /var/lib/sleepy)\n"
	"  --window SECONDS  how much time a file covers (60)\n"
	"  --help, --version\n"
	"\n"
	"Example:\n"
	"  sleepyd --socket /tmp/s.sock --dir profiles &\n"
	"  SLEEPY_SOCKET=/tmp/s.sock LD_PRELOAD=libsleepy.so ./app\n";

static const char *absolute_variable(const char *name)
{
	const char *value = getenv(name);
	return value && value[0] == '/' ? value : NULL;
}

static char *default_socket(void)
{
	if (geteuid() == 0) {
		mkdir("/run/sleepy", 0755);
		return xstrdup(SYSTEM_SOCKET);
	}
	const char *folder = absolute_variable("XDG_RUNTIME_DIR");
	return folder ? xasprintf("%s/%s", folder, USER_SOCKET_NAME) : NULL;
}

static char *default_folder(void)
{
	const char *state = absolute_variable("XDG_STATE_HOME"), *home = absolute_variable("HOME");
	if (geteuid() == 0)
		return xstrdup("/var/lib/sleepy");
	if (state)
		return xasprintf("%s/sleepy", state);
	return home ? xasprintf("%s/.local/state/sleepy", home) : NULL;
}

static bool run_service(struct service_options options, struct error *err)
{
	AUTO_FREE char *socket = options.socket ? xstrdup(options.socket) : default_socket();
	AUTO_FREE char *folder = options.folder ? xstrdup(options.folder) : default_folder();
	if (!socket)
		return error_set(err,
				 "XDG_RUNTIME_DIR is not set; say where to listen with --socket");
	if (!folder)
		return error_set(err, "HOME is not set; say where to write with --dir");
	options.socket = socket;
	options.folder = folder;
	return service_run(&options, err);
}

static bool parse(int argc, char **argv, struct service_options *service,
		  struct private_options *private, struct error *err)
{
	static const struct option options[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "dir", required_argument, NULL, 'd' },
		{ "window", required_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		/* These four are between Sleepy's own parts. */
		{ "private", required_argument, NULL, 'P' },
		{ "root", required_argument, NULL, 'R' },
		{ "duration", required_argument, NULL, 'D' },
		{ "report-outcome", no_argument, NULL, 'O' },
		{ 0 },
	};
	for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
		if (option == ':' || (optarg && !*optarg))
			return error_set(err, "%s needs a value",
					 argv[optind - 1 - (option != ':' && !*argv[optind - 1])]);
		switch (option) {
		case 's':
			service->socket = optarg;
			break;
		case 'd':
			service->folder = optarg;
			break;
		case 'w':
		case 'D':
			if (!parse_seconds(option == 'w' ? "--window" : "--duration", optarg,
					   option == 'w' ? &service->window_ns
							 : &private->duration_ns,
					   err))
				return false;
			break;
		case 'P':
			private
			->output = optarg;
			break;
		case 'R':
			private
			->root = optarg ? atoi(optarg) : 0;
			break;
		case 'O':
			private
			->reports_outcome = true;
			break;
		case 'h':
		case 'v':
			fputs(option == 'h' ? usage : "sleepyd " SLEEPY_VERSION "\n", stdout);
			exit(0);
		default:
			return error_set(err, "unknown option %s", argv[optind - 1]);
		}
	}
	return optind == argc || error_set(err, "unexpected argument %s", argv[optind]);
}

int main(int argc, char **argv)
{
	struct service_options service = { .window_ns = 60 * SECOND_NS };
	struct private_options private = { 0 };
	struct error err;
	if (!parse(argc, argv, &service, &private, &err)) {
		log_line("%s; see sleepyd --help", err.message);
		return STATUS_BAD_USAGE;
	}
	if (private.output ? private_run(&private, &err) : run_service(service, &err))
		return 0;
	log_line("%s", err.message);
	return STATUS_FAILED;
}
