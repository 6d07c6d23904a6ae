#pragma once

#define SLEEPY_VERSION "0.1.0"
