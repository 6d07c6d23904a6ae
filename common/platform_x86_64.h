/* common/platform_x86_64.h: what the system calls this machine in its paths. */
#pragma once

#define PLATFORM_NAME "x86_64"
#define PLATFORM_LIBRARIES "lib/x86_64-linux-gnu" /* Below a prefix, on Debian and its kin. */
