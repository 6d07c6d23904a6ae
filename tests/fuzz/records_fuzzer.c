/* A client's hello and records. */
#include "tests/fuzz/client.h"

void fuzz(struct bytes input)
{
	serve_client(input, -1);
}
