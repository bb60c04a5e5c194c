/*
 * Preloaded into a node, this keeps track of what a power cut would take from the files under
 * SHIM_DATA, and can make their disk seem full. It keeps its own files in SHIM_CONTROL:
 *
 *   <inode>   exists while a file has changes that are not synced. It holds the file's length at
 *             its last sync, then a record (offset, count, bytes) of what each later write or
 *             truncation destroyed below that length. Numbers are native 64-bit.
 *   low       while it exists, the disk reports no free space
 *   full      while it exists, writes also fail with ENOSPC, and the first one creates "refused"
 *
 * All state is in those files, so it outlives kill -9 just as dirty pages do. The cut itself is
 * made by Disk.java once the process is dead. A new file starts with a synced length of zero, which
 * also covers writes that bypass these functions, as stdio's and mmap's do.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name)                                             \
  ({                                                           \
    static __typeof__(name) *real;                             \
    if (!real) real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
    real;                                                      \
  })
#define AT_POSITION ((off_t)-1)
#define LOCKS 64

static const char *data, *control;
static pthread_mutex_t locks[LOCKS] = {[0 ... LOCKS - 1] = PTHREAD_MUTEX_INITIALIZER};

__attribute__((constructor)) static void configure(void) {
  control = getenv("SHIM_CONTROL");
  data = control ? getenv("SHIM_DATA") : NULL;
}

/* A journal with a gap would make the cut lie, so any failure here ends the process. */
static void require(int ok) {
  if (!ok) {
    perror("disk shim");
    abort();
  }
}

static int is_data(const char *path) {
  size_t length = data ? strlen(data) : 0;
  return data && strncmp(path, data, length) == 0 && (path[length] == '/' || !path[length]);
}

static int has_flag(const char *name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", control, name);
  return access(path, F_OK) == 0;
}

static void journal_path(char *path, const struct stat *file) {
  snprintf(path, PATH_MAX, "%s/%llu", control, (unsigned long long)file->st_ino);
}

/* If fd is a data file, takes its lock and describes it. */
static int lock(int fd, struct stat *file) {
  char link[32], path[PATH_MAX];
  if (!data || fstat(fd, file) != 0 || !S_ISREG(file->st_mode) || file->st_nlink == 0) return 0;
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  ssize_t length = readlink(link, path, sizeof path - 1);
  path[length < 0 ? 0 : length] = 0;
  if (!is_data(path)) return 0;
  pthread_mutex_lock(&locks[file->st_ino % LOCKS]);
  require(fstat(fd, file) == 0);
  return 1;
}

static void unlock(const struct stat *file) { pthread_mutex_unlock(&locks[file->st_ino % LOCKS]); }

static void forget(const struct stat *file) {
  char path[PATH_MAX];
  journal_path(path, file);
  unlink(path);
}

/* Records that the bytes in [from, to) are about to change. */
static void remember(int fd, const struct stat *file, int64_t from, int64_t to) {
  char path[PATH_MAX];
  journal_path(path, file);
  int journal = REAL(open)(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  require(journal >= 0);
  int64_t synced = file->st_size;
  if (pread(journal, &synced, sizeof synced, 0) == 0) {
    require(REAL(write)(journal, &synced, sizeof synced) == sizeof synced);
  }
  if (to > synced) to = synced;
  if (to > file->st_size) to = file->st_size;
  if (from < to) {
    int64_t count = to - from, *record = malloc(16 + count);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int source = REAL(open)(path, O_RDONLY | O_CLOEXEC);
    require(record && source >= 0 && pread(source, record + 2, count, from) == count);
    record[0] = from;
    record[1] = count;
    require(REAL(write)(journal, record, 16 + count) == 16 + count);
    close(source);
    free(record);
  }
  close(journal);
}

static int refuse_if_full(void) {
  char path[PATH_MAX];
  if (!has_flag("full")) return 0;
  snprintf(path, sizeof path, "%s/refused", control);
  close(REAL(open)(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  errno = ENOSPC;
  return 1;
}

static void before_write(int fd, const struct stat *file, off_t offset, size_t count) {
  int flags = fcntl(fd, F_GETFL);
  if (flags & O_APPEND) offset = file->st_size;
  if (offset == AT_POSITION) offset = lseek(fd, 0, SEEK_CUR);
  remember(fd, file, offset, count > (size_t)file->st_size ? INT64_MAX : offset + (off_t)count);
}

#define WRITES(type, name, parameters, arguments, offset, count)           \
  type name parameters {                                                   \
    struct stat file;                                                      \
    if (!lock(fd, &file)) return REAL(name) arguments;                     \
    type result = -1;                                                      \
    if (!refuse_if_full()) {                                               \
      before_write(fd, &file, offset, count);                              \
      result = REAL(name) arguments;                                       \
      if (result >= 0 && (fcntl(fd, F_GETFL) & O_DSYNC)) forget(&file);    \
    }                                                                      \
    unlock(&file);                                                         \
    return result;                                                         \
  }

WRITES(ssize_t, write, (int fd, const void *b, size_t n), (fd, b, n), AT_POSITION, n)
WRITES(ssize_t, pwrite, (int fd, const void *b, size_t n, off_t at), (fd, b, n, at), at, n)
WRITES(ssize_t, pwrite64, (int fd, const void *b, size_t n, off64_t at), (fd, b, n, at), at, n)
WRITES(ssize_t, writev, (int fd, const struct iovec *v, int n), (fd, v, n), AT_POSITION, SIZE_MAX)
WRITES(ssize_t, sendfile64, (int fd, int in, off64_t *from, size_t n), (fd, in, from, n),
       AT_POSITION, n)
WRITES(ssize_t, copy_file_range,
       (int in, off64_t *from, int fd, off64_t *at, size_t n, unsigned flags),
       (in, from, fd, at, n, flags), at ? *at : AT_POSITION, n)
WRITES(int, fallocate, (int fd, int mode, off_t at, off_t n), (fd, mode, at, n), at,
       mode & FALLOC_FL_PUNCH_HOLE ? n : 0)
WRITES(int, ftruncate, (int fd, off_t n), (fd, n), n, SIZE_MAX)
WRITES(int, ftruncate64, (int fd, off64_t n), (fd, n), n, SIZE_MAX)

/* sync_file_range is left out on purpose: it makes nothing durable. */
#define SYNCS(name)                                  \
  int name(int fd) {                                 \
    struct stat file;                                \
    if (!lock(fd, &file)) return REAL(name)(fd);     \
    int result = REAL(name)(fd);                     \
    if (result == 0) forget(&file);                  \
    unlock(&file);                                   \
    return result;                                   \
  }

SYNCS(fsync)
SYNCS(fdatasync)

static int open_file(const char *path, int flags, mode_t mode) {
  if (!(flags & (O_CREAT | O_TRUNC)) || !is_data(path)) return REAL(open64)(path, flags, mode);
  int created = access(path, F_OK) != 0;
  int fd = REAL(open64)(path, flags & ~O_TRUNC, mode);
  struct stat file;
  if (fd >= 0 && lock(fd, &file)) {
    /* The inode may have been that of a file that was deleted with its changes unsynced. */
    if (created) forget(&file);
    if (created || (flags & O_TRUNC)) remember(fd, &file, 0, INT64_MAX);
    if (flags & O_TRUNC) require(REAL(ftruncate)(fd, 0) == 0);
    unlock(&file);
  }
  return fd;
}

#define OPENS(name)                                                          \
  int name(const char *path, int flags, ...) {                               \
    va_list rest;                                                            \
    va_start(rest, flags);                                                   \
    int has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;    \
    mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                       \
    va_end(rest);                                                            \
    return open_file(path, flags, mode);                                     \
  }

OPENS(open)
OPENS(open64)

#define MEASURES(name)                                                       \
  int name(const char *path, struct name *disk) {                            \
    int result = REAL(name)(path, disk);                                     \
    if (result == 0 && is_data(path) && (has_flag("low") || has_flag("full"))) { \
      disk->f_bfree = disk->f_bavail = 0;                                    \
    }                                                                        \
    return result;                                                           \
  }

MEASURES(statvfs)
MEASURES(statvfs64)
