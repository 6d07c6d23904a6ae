// Works only in the OpenMP runtime's pool threads, never in the main thread.
// The pool is started from inside a library and is still alive at exit, so its
// samples can be missed or left unsaved.
// build: -fopenmp
#include "busy.h"

#include <omp.h>

int main(void)
{
	int finished = 0;
	omp_set_dynamic(0);
	for (int round = 0; round < 10; round++) {
#pragma omp parallel num_threads(4) reduction(+ : finished)
		if (omp_get_thread_num() != 0) {
			busy_work(20 * MS);
			finished++;
		}
	}
	CHECK(finished == 30);
	return ok();
}
