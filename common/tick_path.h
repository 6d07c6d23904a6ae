/* common/tick_path.h: marks the functions that every tick runs. The linker puts them side by side,
 * so a tick that finds the CPU's caches cold needs three pages of code rather than a dozen. */
#pragma once

#define ON_TICK_PATH __attribute__((hot))
