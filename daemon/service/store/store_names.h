/* daemon/service/store/store_names.h: how services, users and times are spelled in the store. Each
 * reader accepts only what its writer could have written. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct file_name {
	char text[NAME_MAX + 1];
};

/* Whatever the service is called, this is one plain name. Bytes that could mean anything to a file
 * system or a shell are written as in a URL. */
struct file_name name_service_folder(const char *service);
bool read_service_folder(const char *name, struct file_name *service);

struct file_name name_user_folder(uid_t uid);
bool read_user_folder(const char *name, uid_t *uid);

struct file_name name_window(int64_t start_unix_ns);
bool read_window_name(const char *name, int64_t *start_unix_ns);
