// How the selftest's programs talk to rocmenv: one marked line for each fact. transcript.rs reads them.
#pragma once
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

// Flushed at once, since the program may crash.
#define REPORT(format, ...) (printf("rocmenv: " format "\n", __VA_ARGS__), fflush(stdout))

static int report_library(struct dl_phdr_info *library, size_t, void *) {
  if (library->dlpi_name[0] == '/') REPORT("library %s", library->dlpi_name);
  return 0;
}

static void report_libraries() { dl_iterate_phdr(report_library, NULL); }

// Prints this call, the C library's and the one that crashed; deeper ones may be spoilt. Then the signal comes again.
static void report_crash(int number) {
  void *calls[3];
  backtrace_symbols_fd(calls, backtrace(calls, 3), 2);
  raise(number);
}

static void report_crashes() {
  struct sigaction action = {};
  action.sa_handler = report_crash;
  action.sa_flags = SA_RESETHAND;
  const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
  for (int number : signals) sigaction(number, &action, NULL);
}
