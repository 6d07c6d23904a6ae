/* cli/record/record.h: `sleepy record`. */
#pragma once

int command_record(int argc, char **argv);
