/* sleepy.h: steering the Sleepy profiler from the program that it profiles. For C and C++.
 *
 * There is nothing to link. Where libsleepy.so is not loaded, each function does nothing, at the
 * cost of one test. None changes errno, allocates or waits. See libsleepy(7).
 *
 * SPDX-License-Identifier: MIT */
#ifndef SLEEPY_H
#define SLEEPY_H

/* A thread's labels take so many bytes at most: their keys and values, and two more for each. */
#define SLEEPY_LABEL_BYTES 500

#ifdef __cplusplus
extern "C" {
#endif

/* Private, up to sleepy_is_loaded(). */

enum sleepy_request_ { SLEEPY_PAUSE_ = 1, SLEEPY_RESUME_, SLEEPY_SET_LABEL_, SLEEPY_CLEAR_LABELS_ };
typedef int sleepy_entry_(int request, const char *key, const char *value);

#if defined(__x86_64__) && defined(__LP64__) && defined(__linux__)
/* A plain weak reference would be fixed as null when a program that is not PIE is linked. */
static __inline__ sleepy_entry_ *sleepy_find_(void)
{
	sleepy_entry_ *entry;
	__asm__(".weak sleepy_request\n\t"
		"{movq sleepy_request@GOTPCREL(%%rip), %0|"
		"mov %0, QWORD PTR [rip + sleepy_request@GOTPCREL]}"
		: "=r"(entry));
	return entry;
}
#else
static __inline__ sleepy_entry_ *sleepy_find_(void)
{
	return 0;
}
#endif

static __inline__ int sleepy_ask_(int request, const char *key, const char *value)
{
	sleepy_entry_ *entry = sleepy_find_();
	return entry ? entry(request, key, value) : 0;
}

/* Nonzero if libsleepy.so is in this process. */
static __inline__ int sleepy_is_loaded(void)
{
	return sleepy_find_() ? 1 : 0;
}

/* Leaves the time of every thread of this process out of the profile, until sleepy_resume(). The
 * two do not nest: the later call holds. A child from fork() starts as its parent is. */
static __inline__ void sleepy_pause(void)
{
	sleepy_ask_(SLEEPY_PAUSE_, "", "");
}

static __inline__ void sleepy_resume(void)
{
	sleepy_ask_(SLEEPY_RESUME_, "", "");
}

/* Labels the calling thread's samples from now on, for `sleepy report --by label:KEY`. Both strings
 * are copied. A value that is NULL or empty removes the label. New threads start without labels.
 * Returns 0 if the thread is not being sampled, or if the label does not fit, which removes it. */
static __inline__ int sleepy_set_label(const char *key, const char *value)
{
	return sleepy_ask_(SLEEPY_SET_LABEL_, key, value);
}

/* Removes all of the calling thread's labels. */
static __inline__ void sleepy_clear_labels(void)
{
	sleepy_ask_(SLEEPY_CLEAR_LABELS_, "", "");
}

#ifdef __cplusplus
}
#endif

#endif
