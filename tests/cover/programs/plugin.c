#include <stdio.h>

#ifdef PLUGIN

__attribute__((constructor)) static void on_load(void)
{
	puts("loaded"); // RAN
}

void step(int round)
{
	if (round == 0)
		puts("first"); // RAN
	else if (round == 1)
		puts("second"); // RAN
	else
		puts("third"); // NEVER
}

#else

#include <dlfcn.h>

int main(void)
{
	for (int round = 0; round < 2; round++) {
		void *plugin = dlopen("./libstep.so", RTLD_NOW);
		((void (*)(int))dlsym(plugin, "step"))(round);
		dlclose(plugin);
	}
}

#endif
