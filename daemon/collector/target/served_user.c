#include "daemon/collector/target/served_user.h"

#include <unistd.h>

static uid_t chosen = (uid_t)-1;

uid_t served_user(void)
{
	return chosen == (uid_t)-1 ? geteuid() : chosen;
}

void served_user_set(uid_t uid)
{
	chosen = uid;
}
