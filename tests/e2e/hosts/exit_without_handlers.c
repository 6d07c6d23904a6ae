// Works, then leaves through _exit, which runs no exit handlers or destructors.
// A profiler that saves its samples at exit loses them all.
// exit: 7
#include "busy.h"

int main(void)
{
	busy_work(400 * MS);
	ok();
	_exit(7);
}
