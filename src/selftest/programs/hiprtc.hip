// hiprtc OPTION...: compiles a kernel at run time, with a header from the stack.
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>

#include "report.h"

static const char SOURCE[] =
    "#include <hip/hip_version.h>\n"
    "extern \"C\" __global__ void version(float *out) { *out = expf(*out) + HIP_VERSION_MAJOR; }\n";

static bool succeeded(hiprtcResult status) {
  if (status != HIPRTC_SUCCESS) fprintf(stderr, "error: hipRTC returned %s\n", hiprtcGetErrorString(status));
  return status == HIPRTC_SUCCESS;
}

int main(int argc, char **argv) {
  hiprtcProgram program;
  size_t size = 0;
  if (!succeeded(hiprtcCreateProgram(&program, SOURCE, "version.hip", 0, NULL, NULL))) return 1;
  hiprtcResult compiled = hiprtcCompileProgram(program, argc - 1, (const char **)argv + 1);
  report_libraries();
  if (hiprtcGetProgramLogSize(program, &size) == HIPRTC_SUCCESS && size > 1) {
    char *log = (char *)calloc(size + 1, 1);
    if (hiprtcGetProgramLog(program, log) == HIPRTC_SUCCESS) fputs(log, stderr);
  }
  if (!succeeded(compiled) || !succeeded(hiprtcGetCodeSize(program, &size))) return 1;
  char *code = (char *)malloc(size);
  if (!succeeded(hiprtcGetCode(program, code))) return 1;
  FILE *file = fopen("hiprtc.co", "wb");
  return !file || fwrite(code, 1, size, file) != size || fclose(file) != 0;
}
