#include "common/jit_runtimes.h"

#include "common/memory.h"
#include "common/text.h"

#include <fnmatch.h>

static const struct {
	const char *glob;
	struct jit_runtime runtime;
} known[] = {
	{ "@(node|nodejs|libnode.so*)",
	  { "Node.js", "NODE_OPTIONS",
	    "--perf-basic-prof-only-functions --interpreted-frames-native-stack", "--eval=0" } },
	{ "@(java|libjvm.so)",
	  { "Java", NULL,
	    "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	    "-version" } },
	{ "@(dotnet|libcoreclr.so)", { ".NET", "DOTNET_PerfMapEnabled", "1", NULL } },
};

const struct jit_runtime *jit_runtime_of(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (fnmatch(known[i].glob, text_base_name(path), FNM_EXTMATCH) == 0)
			return &known[i].runtime;
	return NULL;
}

char *jit_runtime_advice(const struct jit_runtime *runtime)
{
	return runtime->variable ? xasprintf("%s='%s'", runtime->variable, runtime->flags)
				 : xstrdup(runtime->flags);
}
