/* sleepyd: reads the command line, and runs the service, one of its workers or a private collector.
 */
#include "common/cleanup.h"
#include "common/os/log.h"
#include "common/parse_seconds.h"
#include "common/protocol/paths.h"
#include "common/suggest.h"
#include "common/version.h"
#include "daemon/collector/private.h"
#include "daemon/service/config/config.h"
#include "daemon/service/supervisor/supervisor.h"
#include "daemon/service/worker/worker.h"
#include "daemon/service/workers/worker_launch.h"

#include <stdio.h>
#include <string.h>

enum { STATUS_FAILED = 1, STATUS_BAD_USAGE = 2 };

static const char usage[] =
	"Usage: sleepyd [OPTION...]\n"
	"\n"
	"Collects samples from programs that run with LD_PRELOAD=libsleepy.so, and writes\n"
	"a pprof file under DIR/SERVICE/ for each window and when a service ends.\n"
	"\n"
	"  --socket PATH       where to listen ($XDG_RUNTIME_DIR/" USER_SOCKET_NAME ";\n"
	"                      for root, " SYSTEM_SOCKET ")\n"
	"  --dir DIR           where to write (~/.local/state/sleepy; root: /var/lib/sleepy)\n"
	"  --window SECONDS    how much time a file covers (60)\n"
	"  --keep-days N       delete older windows (14; 0 keeps all)\n"
	"  --keep-size SIZE    delete the oldest windows beyond this size (2G; 0 keeps all)\n"
	"  --poll-budget P     per cent of a CPU, for each user, for looking at blocked\n"
	"                      threads (2, and up to 3 for hundreds; 0 is no limit)\n"
	"  --listen ADDR:PORT  serve profiles, metrics and reports over HTTP\n"
	"  --token-file FILE   the secret that HTTP requests must show\n"
	"  --push URL          send each window to this Pyroscope server\n"
	"  --config FILE       these settings and more, read again on SIGHUP; see\n"
	"                      sleepyd.conf(5) (~/.config/sleepy/sleepyd.conf;\n"
	"                      for root, /etc/sleepy/sleepyd.conf)\n"
	"  --help, --version\n"
	"\n"
	"Example:\n"
	"  sleepyd --socket /tmp/s.sock --dir profiles &\n"
	"  SLEEPY_SOCKET=/tmp/s.sock LD_PRELOAD=libsleepy.so ./app\n"
	"  sleepy report --since 2h profiles\n";

static bool take_flag(struct service_options *service, const char *key, const char *value,
		      struct error *err)
{
	ARRAY_PUSH(service->flags, (struct flag){ xasprintf("--%s", key), value });
	AUTO(config_free) struct config trial = { 0 };
	return config_set(&trial, service->flags.items[service->flags.count - 1].name, value, NULL,
			  err);
}

static bool parse_service(int argc, char **argv, struct service_options *service, struct error *err)
{
	enum { SETTING = 256 };
	static const struct option options[] = {
		{ "socket", required_argument, NULL, SETTING },
		{ "dir", required_argument, NULL, SETTING + 1 },
		{ "window", required_argument, NULL, SETTING + 2 },
		{ "keep-days", required_argument, NULL, SETTING + 3 },
		{ "keep-size", required_argument, NULL, SETTING + 4 },
		{ "listen", required_argument, NULL, SETTING + 5 },
		{ "token-file", required_argument, NULL, SETTING + 6 },
		{ "push", required_argument, NULL, SETTING + 7 },
		{ "poll-budget", required_argument, NULL, SETTING + 8 },
		{ "config", required_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};
	for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
		if (option == 'h' || option == 'v') {
			fputs(option == 'h' ? usage : "sleepyd " SLEEPY_VERSION "\n", stdout);
			exit(0);
		}
		if (option == 'c')
			service->config_file = optarg;
		else if (option < SETTING)
			return error_bad_option(err, option, argv, options);
		else if (!take_flag(service, options[option - SETTING].name, optarg, err))
			return false;
	}
	return optind == argc || error_set(err, "unexpected argument %s", argv[optind]);
}

/* These are between Sleepy's own parts. */
static bool parse_private(int argc, char **argv, struct private_options *tree, struct error *err)
{
	static const struct option internal[] = {
		{ "private", required_argument, NULL, 'P' },
		{ "root", required_argument, NULL, 'R' },
		{ "duration", required_argument, NULL, 'D' },
		{ 0 },
	};
	for (int option; (option = getopt_long(argc, argv, ":", internal, NULL)) != -1;) {
		if (option == 'P')
			tree->output = optarg;
		else if (option == 'R')
			tree->root = atoi(optarg);
		else if (option != 'D')
			return error_bad_option(err, option, argv, internal);
		else if (!parse_seconds("--duration", optarg, &tree->duration_ns, err))
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	static struct service_options service;
	struct private_options tree = { 0 };
	struct error err;
	const char *role = argc > 1 ? argv[1] : "";
	bool is_worker = strcmp(role, WORKER_FLAG) == 0,
	     is_private = strcmp(role, "--private") == 0;
	if (!is_worker && !(is_private ? parse_private(argc, argv, &tree, &err)
				       : parse_service(argc, argv, &service, &err))) {
		log_line("%s; see sleepyd --help", err.message);
		return STATUS_BAD_USAGE;
	}
	if (is_worker	 ? worker_run(&err)
	    : is_private ? private_run(&tree, &err)
			 : service_run(&service, &err))
		return 0;
	log_line("%s", err.message);
	return STATUS_FAILED;
}
