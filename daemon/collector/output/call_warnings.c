#include "daemon/collector/output/call_warnings.h"

#include "common/protocol/call_table.h"

const char *calls_explain_lack(const struct recording *recording)
{
	bool wants_hooks = recording->call_modes & CALL_MODE_HOOKS;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		if (!wants_hooks || row->key.stack->frames[0]->kind != FRAME_IMPORT)
			return NULL;
	if (wants_hooks)
		return "no function of the program's was counted; build it with "
		       "-finstrument-functions, and without __cyg_profile_func hooks of its own";
	return recording->call_modes & CALL_MODE_IMPORTS
		       ? "no library calls were counted; --imports and --callers-of take the names "
			 "of programs and libraries, such as 'libz*'"
		       : NULL;
}
