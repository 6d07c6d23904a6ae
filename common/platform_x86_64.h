/* common/platform_x86_64.h: what the system calls this machine. */
#pragma once

#define MACHINE_NAME "x86-64"
#define ELF_MACHINE EM_X86_64
#define PLATFORM_NAME "x86_64"
#define PLATFORM_LIBRARIES "lib/x86_64-linux-gnu" /* Below a prefix, on Debian and its kin. */
