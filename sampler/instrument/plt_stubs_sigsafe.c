#include "sampler/instrument/plt_stubs.h"

#include "sampler/instrument/call_table.h"

void stand_in_add(uintptr_t stub, uintptr_t code)
{
	if (counting.stand_in_count < MAX_STAND_INS)
		counting.own->stand_ins[counting.stand_in_count++] =
			(struct stand_in){ stub, code };
}

uintptr_t function_code(uintptr_t address)
{
	const struct stand_in *all = counting.own->stand_ins;
	for (size_t i = 0; i < counting.stand_in_count; i++)
		if (all[i].stub == address)
			return all[i].code;
	return address;
}

uintptr_t function_address(uintptr_t code)
{
	const struct stand_in *all = counting.own->stand_ins;
	for (size_t i = 0; i < counting.stand_in_count; i++)
		if (all[i].code == code)
			return all[i].stub;
	return code;
}
