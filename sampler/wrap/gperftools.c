/* gperftools' functions. A running service writes no files for its clients, so there they go on to
 * the real library. */
#include "sampler/gperftools.h"

#include "sampler/destination.h"
#include "sampler/process.h"
#include "sampler/wrap/wrap.h"

int ProfilerStart(const char *path);
int ProfilerStartWithOptions(const char *path, const struct profiler_options *options);
void ProfilerFlush(void);
void ProfilerStop(void);
int ProfilingIsEnabledForAllThreads(void);
void ProfilerGetCurrentState(struct profiler_state *state);

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool is_ours(void)
{
	process_start();
	return process.sampling && destination_is_private() && in_own_process();
}

EXPORT int ProfilerStartWithOptions(const char *path, const struct profiler_options *options)
{
	if (is_ours())
		return gperftools_start(path, options);
	return NEXT(ProfilerStartWithOptions) && NEXT(ProfilerStartWithOptions)(path, options);
}

EXPORT int ProfilerStart(const char *path)
{
	return ProfilerStartWithOptions(path, NULL);
}

EXPORT void ProfilerFlush(void)
{
	if (is_ours())
		gperftools_write(WIRE_SPAN_FLUSH);
	else if (NEXT(ProfilerFlush))
		NEXT(ProfilerFlush)();
}

EXPORT void ProfilerStop(void)
{
	if (is_ours())
		gperftools_write(WIRE_SPAN_STOP);
	else if (NEXT(ProfilerStop))
		NEXT(ProfilerStop)();
}

EXPORT void ProfilerGetCurrentState(struct profiler_state *out)
{
	*out = (struct profiler_state){ 0 };
	if (!is_ours() && NEXT(ProfilerGetCurrentState))
		NEXT(ProfilerGetCurrentState)(out);
	else
		gperftools_get_state(out);
}

EXPORT int ProfilingIsEnabledForAllThreads(void)
{
	struct profiler_state now;
	ProfilerGetCurrentState(&now);
	return now.enabled;
}
