// How the selftest's programs talk to rocmenv: one marked line for each fact. transcript.rs reads them.
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

// Flushed at once, since the program may crash.
#define REPORT(format, ...) (printf("rocmenv: " format "\n", __VA_ARGS__), fflush(stdout))

static int report_library(struct dl_phdr_info *library, size_t, void *) {
  if (library->dlpi_name[0] == '/') REPORT("library %s", library->dlpi_name);
  return 0;
}

static void report_libraries() { dl_iterate_phdr(report_library, NULL); }
