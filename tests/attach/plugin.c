#include "tests/attach/watched_sleep.h"
#include "tests/e2e/programs/common.h"

void plugin_work(void);

void plugin_work(void)
{
	burn(0.15);
	watched_sleep(0.15);
}
