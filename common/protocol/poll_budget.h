/* common/protocol/poll_budget.h: the setting for how much of a CPU a collector may spend on
 * polling. The sampler checks it too, so this needs neither a locale nor floating point. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define POLL_BUDGET_FORM "per cent of a CPU, such as 5 or 0.5, or 0 for no limit"

/* A budget is in ten-thousandths of a CPU, or one of the first two. */
enum { POLL_BUDGET_DEFAULT = -1, POLL_BUDGET_UNLIMITED = 0, POLL_BUDGET_WHOLE_CPU = 10000 };

static inline bool poll_budget_parse(const char *text, int64_t *out)
{
	int64_t budget = 0, unit = POLL_BUDGET_WHOLE_CPU / 100;
	bool has_digit = false, has_point = false;
	for (; *text && *text != '%' && budget <= POLL_BUDGET_WHOLE_CPU; text++) {
		if (*text == '.' && !has_point) {
			has_point = true;
			continue;
		}
		unit /= has_point ? 10 : 1;
		if (*text < '0' || *text > '9' || (!unit && *text != '0'))
			return false;
		budget = budget * (has_point ? 1 : 10) + (*text - '0') * unit;
		has_digit = true;
	}
	*out = budget;
	return has_digit && budget <= POLL_BUDGET_WHOLE_CPU && (!*text || !text[1]);
}
