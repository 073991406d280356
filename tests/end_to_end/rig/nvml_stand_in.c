/* Stands in for NVIDIA's management library on a machine with no GPU. For tests only.
 *
 * GPU 0 is a recent card that answers everything. GPU 1 is a Pascal card with no load, temperature or power.
 * STAND_IN_DRIVER sets the driver's version; "mismatch" is a driver that fails to start.
 * STAND_IN_PROCESS names a process on GPU 0, with STAND_IN_PROCESS_BYTES of memory or, as under WDDM, no figure.
 * STAND_IN_USED_BYTES is the memory in use on GPU 0. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7, VERSION_MISMATCH = 18 };

typedef struct { unsigned version; uint64_t total, reserved, free, used; } Memory;
typedef struct { unsigned gpu, memory; } Rates;
typedef struct { unsigned pid; uint64_t bytes; unsigned gpu_instance, compute_instance; } Process;

static int is_recent(void *device) { return (intptr_t)device == 1; }
static const char *setting(const char *name, const char *usual) { return getenv(name) ? getenv(name) : usual; }
static int text(char *out, unsigned size, const char *value) { snprintf(out, size, "%s", value); return OK; }
static int only_recent(void *device, unsigned *out, unsigned value) { *out = value; return is_recent(device) ? OK : NOT_SUPPORTED; }

int nvmlInit_v2(void) { return strcmp(setting("STAND_IN_DRIVER", ""), "mismatch") ? OK : VERSION_MISMATCH; }
int nvmlShutdown(void) { return OK; }
int nvmlSystemGetDriverVersion(char *out, unsigned size) { return text(out, size, setting("STAND_IN_DRIVER", "580.65.06")); }
int nvmlSystemGetCudaDriverVersion_v2(int *out) { *out = 13000; return OK; }
int nvmlDeviceGetCount_v2(unsigned *out) { *out = 2; return OK; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **out) { *out = (void *)(intptr_t)(index + 1); return OK; }
int nvmlDeviceGetName(void *device, char *out, unsigned size) { return text(out, size, is_recent(device) ? "Stand-in Ada" : "Stand-in Pascal"); }
int nvmlDeviceGetUUID(void *device, char *out, unsigned size) { return text(out, size, is_recent(device) ? "GPU-aaaa" : "GPU-bbbb"); }
int nvmlDeviceGetUtilizationRates(void *device, Rates *out) { out->memory = 0; return only_recent(device, &out->gpu, 87); }
int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *out) { (void)sensor; return only_recent(device, out, 64); }
int nvmlDeviceGetPowerUsage(void *device, unsigned *out) { return only_recent(device, out, 215500); }

int nvmlDeviceGetCudaComputeCapability(void *device, int *major, int *minor) {
    *major = is_recent(device) ? 8 : 6;
    *minor = is_recent(device) ? 9 : 1;
    return OK;
}

int nvmlDeviceGetMemoryInfo_v2(void *device, Memory *out) {
    out->total = is_recent(device) ? 24000000000 : 8000000000;
    out->used = is_recent(device) ? strtoull(setting("STAND_IN_USED_BYTES", "1000000000"), NULL, 10) : 0;
    out->reserved = 0;
    out->free = out->total - out->used;
    return OK;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, Process *out) {
    if (!is_recent(device)) return NOT_SUPPORTED;
    unsigned room = *count;
    *count = getenv("STAND_IN_PROCESS") != NULL;
    if (*count > room) return INSUFFICIENT_SIZE;
    if (*count) {
        const char *bytes = getenv("STAND_IN_PROCESS_BYTES");
        *out = (Process){atoi(getenv("STAND_IN_PROCESS")), bytes ? strtoull(bytes, NULL, 10) : UINT64_MAX, -1, -1};
    }
    return OK;
}
