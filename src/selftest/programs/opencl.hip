// Lists OpenCL's platforms. It needs no headers, which stacks often lack, and exits with 77 if there is no loader.
#include <dlfcn.h>

#include "report.h"

typedef int (*GetPlatformIds)(unsigned, void **, unsigned *);
typedef int (*GetPlatformInfo)(void *, unsigned, size_t, void *, size_t *);
static const unsigned CL_PLATFORM_NAME = 0x0902, MOST = 64;

int main() {
  void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (!loader) return fprintf(stderr, "%s\n", dlerror()), 77;
  GetPlatformIds get_ids = (GetPlatformIds)dlsym(loader, "clGetPlatformIDs");
  GetPlatformInfo get_info = (GetPlatformInfo)dlsym(loader, "clGetPlatformInfo");
  if (!get_ids || !get_info) return fprintf(stderr, "error: %s\n", dlerror()), 1;

  void *platforms[MOST];
  unsigned count = 0;
  if (get_ids(MOST, platforms, &count) != 0) count = 0;
  for (unsigned i = 0; i < count && i < MOST; i++) {
    char name[256];
    if (get_info(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL) == 0) REPORT("platform %s", name);
  }
  report_libraries();
}
