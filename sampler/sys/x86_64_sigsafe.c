#include "sampler/sys/x86_64.h"

#include "common/protocol/wire.h"
#include "common/tick_path.h"

#include <string.h>

enum {
	FXSAVE_SIZE = 512,
	XSAVE_ALIGNMENT = 64,
	RESUME_FLAG = 1 << 16, /* The CPU sets it in the flags that it saves for a fault. */
};

/* The vector registers end the frame. The last bytes of their first part give their size. */
static char *frame_end(const ucontext_t *context)
{
	char *state = (char *)context->uc_mcontext.fpregs;
	struct _fpx_sw_bytes note;
	memcpy(&note, state + FXSAVE_SIZE - sizeof note, sizeof note);
	return state + (note.magic1 == FP_XSTATE_MAGIC1 ? note.extended_size : FXSAVE_SIZE);
}

void move_signal_frame(struct delivery *delivery, uintptr_t top)
{
	if ((char *)delivery->context != delivery->sp + sizeof(void *) ||
	    !delivery->context->uc_mcontext.fpregs)
		return;
	char *end = frame_end(delivery->context);
	intptr_t shift = (intptr_t)(top - (uintptr_t)end) & -XSAVE_ALIGNMENT;
	delivery->sp = memcpy(delivery->sp + shift, delivery->sp, end - delivery->sp);
	delivery->info = (void *)((char *)delivery->info + shift);
	delivery->context = (void *)((char *)delivery->context + shift);
	fpregset_t *vectors = &delivery->context->uc_mcontext.fpregs;
	*vectors = (void *)((char *)*vectors + shift);
}

ON_TICK_PATH unsigned kernel_work_before(const ucontext_t *context)
{
	const greg_t *saved = context->uc_mcontext.gregs;
	/* `syscall` leaves its return address in CX. A call to be restarted is two bytes back. */
	if (saved[REG_RCX] == saved[REG_RIP] || saved[REG_RCX] == saved[REG_RIP] + 2)
		return WIRE_SAMPLE_SYSTEM_CALL;
	return saved[REG_EFL] & RESUME_FLAG ? WIRE_SAMPLE_PAGE_FAULT : 0;
}
