/* Preloaded into a server, makes each fsync and fdatasync take at least SYNC_NANOS. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int slowly(long call, int fd) {
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &end);
  long long nanos = end.tv_nsec + SYNC_NANOS;
  end.tv_sec += nanos / 1000000000;
  end.tv_nsec = nanos % 1000000000;

  int result = syscall(call, fd);
  /* clock_nanosleep returns its error, so errno stays that of the sync. */
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) {
  }
  return result;
}

int fsync(int fd) { return slowly(SYS_fsync, fd); }

int fdatasync(int fd) { return slowly(SYS_fdatasync, fd); }
