/* daemon/collector/target/served_user.h: the user for whose programs this process works. */
#pragma once
#include <sys/types.h>

uid_t served_user(void); /* Its own, unless another was set. */
void served_user_set(uid_t uid);
