#include "tests/e2e/programs/common.h"

void plugin_work(void);

void plugin_work(void)
{
	burn(0.15);
	usleep(150000);
}
