/* An OpenMP loop in which one thread has more to do, and a serial step between the loops. */
#include "work.h"

int main(void)
{
	double began = wall_seconds(), extra = 0, serial = 0;
	for (int step = 0; step < 20; step++) {
#pragma omp parallel for num_threads(4) schedule(static)
		for (int part = 0; part < 4; part++) {
			NAP(0.01);
			double from = wall_seconds();
			if (part == 1 + step % 3) {
				NAP(0.04); /* SITE:extra */
				extra += wall_seconds() - from;
			}
		}
		double from = wall_seconds();
		NAP(0.02); /* SITE:serial */
		serial += wall_seconds() - from;
	}
	print_truth("extra", extra, wall_seconds() - began);
	print_truth("serial", serial, wall_seconds() - began);
	return 0;
}
