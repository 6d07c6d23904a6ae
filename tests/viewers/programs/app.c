/* Usage: app INLINED_SECONDS LIBRARY_SECONDS */
#include "spin.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	inlined_spin(strtod(argv[1], NULL));
	library_entry(strtod(argv[2], NULL));
	return 0;
}
