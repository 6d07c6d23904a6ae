/* What each unit test program supplies to the shared main. */
#pragma once
#include <check.h>

void add_tests(TCase *tests);
