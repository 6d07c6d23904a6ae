/* common/os/root.h: files as another process sees them, such as one in a container. A root is an
 * O_PATH descriptor of that process's "/". Not for the sampler. */
#pragma once

enum { OWN_ROOT = -1 };

/* As open(). An absolute symlink, or "..", stays inside the root. */
int root_open(int root, const char *path, int flags);
/* As realpath(): the caller frees the result, which is NULL on failure. */
char *root_real_path(int root, const char *path);

/* Opens anew the file that `fd` refers to, with this process's own rights. `fd` may be O_PATH. */
int reopen_fd(int fd, int flags);
