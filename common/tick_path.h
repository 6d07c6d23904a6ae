/* common/tick_path.h: marks the functions that every tick runs, and the variables that it reads.
 * A tick finds the CPU's caches cold, and each page that it touches costs more than the work done
 * there. The linker puts what is marked side by side. */
#pragma once

#define ON_TICK_PATH __attribute__((hot))
#define READ_BY_TICK __attribute__((section(".data.tick")))
