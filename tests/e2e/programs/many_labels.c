/* many_labels SECONDS: gives every request an id of its own, and one of two routes. */
#include "common.h"
#include "include/sleepy.h"

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	char id[32];
	for (long request = 0; cpu_seconds() < atof(argv[1]); request++) {
		snprintf(id, sizeof id, "%ld", request);
		sleepy_set_label("request", id);
		sleepy_set_label("route", request % 2 ? "cart" : "search");
		burn(0.00005);
	}
	return 0;
}
