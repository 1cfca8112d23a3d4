/* Stands in for NVIDIA's libraries: a GPU that has memory and computes nothing.
 *
 * onnxruntime's real CUDA provider runs on it, and so really places nodes, binds buffers and captures graphs.
 * Each call is logged to IDLE_GPU_LOG. The one named by IDLE_GPU_REFUSES fails.
 * conftest.py adds the provider's other imports, as functions that only call `called`.
 */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUT_OF_MEMORY = 2, PROPERTIES_BYTES = 1008 };
static const size_t MEMORY = 80UL << 30;
static FILE *calls;
static int capturing;

/* The start of CUDA 13's cudaDeviceProp. */
struct properties {
    char name[256], ids[28];
    size_t memory, shared_memory;
    int registers, warp;
    size_t pitch;
    int threads, block[3], grid[3];
    size_t constant_memory;
    int major, minor;
    size_t alignments[2];
    int processors;
};

int called(const char *name) {
    const char *refused = getenv("IDLE_GPU_REFUSES");
    if (!calls) calls = fopen(getenv("IDLE_GPU_LOG"), "a");
    fprintf(calls, "%d %d %s\n", gettid(), capturing, name);
    fflush(calls);
    return refused && !strcmp(name, refused) ? OUT_OF_MEMORY : 0;
}

static int allocate(const char *name, void **place, size_t bytes) {
    *place = calloc(1, bytes + 1);
    return called(name);
}

int cudaGetDeviceProperties(struct properties *device) {
    memset(device, 0, PROPERTIES_BYTES);
    *device = (struct properties){
        .memory = MEMORY, .shared_memory = 49152, .warp = 32, .threads = 1024, .block = {1024, 1024, 64},
        .grid = {1 << 30, 65535, 65535}, .major = 9, .processors = 132};
    return called(__func__);
}

int cudaGetDeviceCount(int *count) { *count = 1; return called(__func__); }
int cudaGetDevice(int *device) { return *device = 0; }
int cudaMemGetInfo(size_t *left, size_t *total) { *left = *total = MEMORY; return called(__func__); }
const char *cudaGetErrorString(void) { return "out of memory"; }
const char *cudaGetErrorName(void) { return "cudaErrorMemoryAllocation"; }
long cudnnGetVersion(void) { return 92000; }

int cudaMalloc(void **place, size_t bytes) { return allocate(__func__, place, bytes); }
int cudaMallocHost(void **place, size_t bytes) { return allocate(__func__, place, bytes); }
int cudaMemcpy(void *to, void *from, size_t bytes) { memmove(to, from, bytes); return called(__func__); }
int cudaMemcpyAsync(void *to, void *from, size_t bytes, int kind) {
    memmove(to, from, bytes);
    return called(kind == 3 ? "cudaMemcpyAsyncOnDevice" : __func__);
}

int cudaStreamCreateWithFlags(void **handle) { return allocate(__func__, handle, 0); }
int cublasCreate_v2(void **handle) { return allocate(__func__, handle, 0); }
int cublasLtCreate(void **handle) { return allocate(__func__, handle, 0); }
int cudnnCreate(void **handle) { return allocate(__func__, handle, 0); }

int cudaStreamBeginCapture(void) { int error = called(__func__); capturing = !error; return error; }
int cudaStreamEndCapture(void *stream, void **graph) { capturing = 0; return allocate(__func__, graph, 0); }
int cudaStreamIsCapturing(void *stream, int *status) { *status = capturing; return 0; }
int cudaGraphInstantiate(void **handle) { return allocate(__func__, handle, 0); }
