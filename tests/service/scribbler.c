/* scribbler SEED: computes while it overwrites its own ring, as a wild pointer would. */
#include "tests/e2e/programs/common.h"

int main(int argc, char **argv)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	unsigned char *ring = NULL;
	REQUIRE(argc == 2 && maps);
	while (!ring && fgets(line, sizeof line, maps))
		if (strstr(line, "memfd:sleepy"))
			ring = (unsigned char *)strtoul(line, NULL, 16);
	REQUIRE(ring != NULL);
	srandom(atoi(argv[1]));
	burn(0.05);
	for (int round = 0; round < 10; round++) {
		for (int i = 0; i < 256 * 1024; i++)
			ring[i] = random();
		usleep(10000);
	}
	meet();
	return 0;
}
