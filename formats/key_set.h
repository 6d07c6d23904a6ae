/* formats/key_set.h: include common/key_set.h instead. */
#pragma once
#include "common/key_set.h"
