#include "sampler/instrument/plt_stubs.h"

#include "sampler/instrument/call_table.h"

void plt_stub_add(uintptr_t stub, uintptr_t code)
{
	if (counting.plt_stub_count < MAX_PLT_STUBS)
		counting.own->plt_stubs[counting.plt_stub_count++] =
			(struct plt_stub){ stub, code };
}

uintptr_t function_code(uintptr_t address)
{
	const struct plt_stub *all = counting.own->plt_stubs;
	for (size_t i = 0; i < counting.plt_stub_count; i++)
		if (all[i].stub == address)
			return all[i].code;
	return address;
}

uintptr_t function_address(uintptr_t code)
{
	const struct plt_stub *all = counting.own->plt_stubs;
	for (size_t i = 0; i < counting.plt_stub_count; i++)
		if (all[i].code == code)
			return all[i].stub;
	return code;
}
