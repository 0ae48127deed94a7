// Opens and closes a range. Both of ROCm's roctx libraries have these functions.
#include "report.h"

extern "C" int roctxRangePushA(const char *message);
extern "C" int roctxRangePop();

int main() {
  int pushed = roctxRangePushA("rocmenv"), popped = roctxRangePop();
  report_libraries();
  if (pushed < 0 || popped < 0) fprintf(stderr, "error: roctx returned %d and %d for one range\n", pushed, popped);
  return pushed < 0 || popped < 0;
}
