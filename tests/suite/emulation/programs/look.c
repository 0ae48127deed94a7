// Asks about the GPU's files in each way that libc offers, and through libdrm.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODES "/sys/class/kfd/kfd/topology/nodes"
#define REQUIRE(condition) if (!(condition)) return printf("failed: %s\n", #condition), 1

// What programs that were built for glibc before 2.33 call.
int __xstat(int, const char *, struct stat *), __fxstat(int, int, struct stat *);
__asm__(".symver __xstat, __xstat@GLIBC_2.2.5\n.symver __fxstat, __fxstat@GLIBC_2.2.5");

struct device { char **nodes; int available, bus_type; unsigned short *bus, *ids; };
int drmGetDevice(int, struct device **);

int main(void) {
  struct stat s;
  struct statx x;
  struct dirent **names;
  struct device *card;
  char link[200];
  REQUIRE(!stat("/dev/kfd", &s) && S_ISCHR(s.st_mode) && !lstat("/dev/kfd", &s) && S_ISCHR(s.st_mode));
  REQUIRE(!__xstat(1, NODES, &s) && S_ISDIR(s.st_mode));
  REQUIRE(!fstatat(AT_FDCWD, NODES "/1/properties", &s, 0) && s.st_size > 0);
  REQUIRE(!statx(AT_FDCWD, "/sys/module/amdgpu", 0, STATX_TYPE, &x) && S_ISDIR(x.stx_mode));
  REQUIRE(!access("/dev/kfd", R_OK | W_OK) && !faccessat(AT_FDCWD, "/dev/dri/renderD128", W_OK, 0));
  REQUIRE(scandir(NODES, &names, NULL, alphasort) == 4);
  REQUIRE(readlink("/sys/class/drm/card0", link, sizeof link) > 0);
  REQUIRE(!strcmp(realpath("/dev/kfd", NULL), "/dev/kfd") && !access(realpath(NODES, NULL), R_OK));
  REQUIRE(!drmGetDevice(open("/dev/dri/renderD128", O_RDWR), &card) && card->ids[0] == 0x1002);
  REQUIRE(stat("/dev/dri/renderD129", &s) && errno == ENOENT);

  // Other files are as they were.
  REQUIRE(!lstat("/proc/self", &s) && S_ISLNK(s.st_mode) && !stat("/proc/self", &s) && S_ISDIR(s.st_mode));
  REQUIRE(!__fxstat(1, open("look.c", O_RDONLY), &s) && S_ISREG(s.st_mode));
  REQUIRE(fstat(AT_FDCWD, &s) && errno == EBADF);
  REQUIRE(!strcmp(realpath("/dev/../proc", NULL), "/proc"));
  puts("all found");
}
