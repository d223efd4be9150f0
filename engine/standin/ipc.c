#include "standin/ipc.h"

#include <cuda.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "standin/allocations.h"
#include "standin/backlog.h"
#include "standin/events.h"
#include "standin/pools.h"

#define MAGIC "tilestep"
#define REAL(name, ...) ((__typeof__(name) *)driver_function(#name))(__VA_ARGS__)

// What CUDA's opaque handles hold. A file is known by its inode, since descriptors come again.
typedef struct exported {
    char magic[sizeof MAGIC];
    int process, descriptor;
    uint64_t inode, size;
    uint64_t pool; // the inode of its pool's file, or 0
} exported;
_Static_assert(sizeof(exported) <= sizeof(cudaIpcMemHandle_t), "it fits CUDA's handles");

typedef struct shared_thing {
    const void *thing; // an allocation's start, or a pool
    int descriptor;    // -1 for what was imported
    uint64_t inode;
} shared_thing;

static TS_VECTOR(shared_thing) shared;
static bool is_sharing;

bool has_shared_memory(void)
{
    return is_sharing;
}

void begin_sharing(void)
{
    if (!is_sharing && runtime.spec.detail != TS_DETAIL_OUTPUT)
        runtime_unchecked("The program shares device memory between processes, and each is checked "
                          "by itself.");
    is_sharing = true;
}

int new_memory_file(size_t size)
{
    int descriptor = memfd_create("tilestep device memory", MFD_CLOEXEC);
    if (descriptor >= 0 && !ftruncate(descriptor, (off_t)size))
        return descriptor;
    refuse(cudaErrorMemoryAllocation, "%zu bytes cannot be had: %s", size, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

void map_memory_file(uint64_t address, size_t size, int descriptor)
{
    ts_backend *backend = runtime.live.backend;
    ts_error error = {0};
    require(!backend->map_file || backend->map_file(backend, address, size, descriptor, &error),
            &error);
}

static uint64_t inode_of(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) ? 0 : status.st_ino;
}

static shared_thing *find_shared(const void *thing)
{
    for (size_t i = 0; i < shared.count; i++)
        if (shared.items[i].thing == thing)
            return &shared.items[i];
    return NULL;
}

static shared_thing *add_shared(const void *thing, int descriptor, uint64_t inode)
{
    TS_PUSH(shared, (shared_thing){thing, descriptor, inode});
    return &shared.items[shared.count - 1];
}

void withdraw_export(const void *start)
{
    shared_thing *found = find_shared(start);
    if (found && found->descriptor >= 0)
        close(found->descriptor);
    else if (found && is_on_gpu())
        REAL(cuIpcCloseMemHandle, (uintptr_t)start);
    if (found)
        *found = shared.items[--shared.count];
}

// On a GPU the memory stays where it is, and its file holds the driver's own handle.
static size_t file_size(size_t memory_size)
{
    return is_on_gpu() ? sizeof(CUipcMemHandle) : memory_size;
}

static void write_real_handle(const allocation *memory, int descriptor)
{
    CUipcMemHandle handle;
    ts_session_enter_context(runtime.live.session);
    if (REAL(cuStreamSynchronize, NULL) ||
        REAL(cuIpcGetMemHandle, &handle, (uintptr_t)memory->start) ||
        !ts_write_all(descriptor, &handle, sizeof handle))
        runtime_stop(TS_END_FAULT, "this GPU's driver does not share memory between processes");
    ts_session_note_write(runtime.live.session, (uintptr_t)memory->start, memory->size);
}

static cudaError_t open_real_handle(void **pointer, size_t size, int descriptor)
{
    CUipcMemHandle handle;
    CUdeviceptr address;
    ts_session_enter_context(runtime.live.session);
    if (pread(descriptor, &handle, sizeof handle, 0) != sizeof handle ||
        REAL(cuIpcOpenMemHandle, &address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS))
        return refuse(cudaErrorInvalidResourceHandle, "the driver does not open the handle");
    ts_session_occupy(runtime.live.session, address, size);
    add_allocation(as_pointer(address), size, MEMORY_DEVICE, 0);
    return ANSWER(pointer, as_pointer(address));
}

// Another process may write any of it, so it counts as written.
static shared_thing *move_to_file(const allocation *memory)
{
    int descriptor = new_memory_file(file_size(memory->size));
    if (descriptor < 0)
        return NULL;
    if (is_on_gpu()) {
        write_real_handle(memory, descriptor);
        return add_shared(memory->start, descriptor, inode_of(descriptor));
    }
    ts_session *session = runtime.live.session;
    uint64_t address = (uintptr_t)memory->start;
    ts_error error = {0};
    void *bytes = ts_alloc(memory->size, 1);
    require(ts_session_read(session, address, bytes, memory->size, &error), &error);
    map_memory_file(address, memory->size, descriptor);
    require(ts_session_write(session, address, bytes, memory->size, &error), &error);
    free(bytes);
    return add_shared(memory->start, descriptor, inode_of(descriptor));
}

static cudaError_t export_memory(void *handle, const void *pointer, bool is_from_pool)
{
    begin_sharing();
    for (int device = 0; device < device_count(); device++)
        finish_device(device); // its bytes are about to move
    const allocation *memory = allocation_at(pointer);
    if (!memory || memory->kind != MEMORY_DEVICE || memory->open_to ||
        !memory->pool == is_from_pool)
        return refuse(cudaErrorInvalidValue, "it needs memory from %s",
                      is_from_pool ? "a pool" : "cudaMalloc");
    const shared_thing *pool = is_from_pool ? find_shared(memory->pool) : NULL;
    exported made = {MAGIC, getpid(), .size = memory->size, .pool = pool ? pool->inode : 0};
    const shared_thing *file = find_shared(memory->start) ?: move_to_file(memory);
    if (!file)
        return cudaErrorMemoryAllocation;
    if (file->descriptor < 0)
        return refuse(cudaErrorInvalidValue, "the memory is another process's");
    made.descriptor = file->descriptor;
    made.inode = file->inode;
    memcpy(memset(handle, 0, sizeof(cudaIpcMemHandle_t)), &made, sizeof made);
    return cudaSuccess;
}

static int open_exported(const exported *given)
{
    if (memcmp(given->magic, MAGIC, sizeof MAGIC) != 0)
        return -1;
    char *path = ts_format("/proc/%d/fd/%d", given->process, given->descriptor);
    struct stat status;
    bool is_there = !stat(path, &status) && status.st_ino == given->inode &&
                    (uint64_t)status.st_size == file_size(given->size);
    int descriptor = is_there ? open(path, O_RDWR | O_CLOEXEC) : -1;
    free(path);
    return descriptor;
}

static cudaError_t import_memory(void **pointer, const void *handle, cudaMemPool_t pool)
{
    begin_sharing();
    exported given;
    memcpy(&given, handle, sizeof given);
    const shared_thing *known_pool = pool ? find_shared(pool) : NULL;
    if (given.pool && known_pool && given.pool != known_pool->inode)
        return cudaErrorInvalidValue; // programs try each pool in turn, so this is no finding
    if (given.process == getpid())
        return refuse(cudaErrorDeviceUninitialized, "the handle is this process's own");
    int descriptor = open_exported(&given);
    if (descriptor < 0)
        return refuse(cudaErrorInvalidResourceHandle,
                      "the handle was never made, or its memory has been freed");
    cudaError_t status = is_on_gpu() ? open_real_handle(pointer, given.size, descriptor)
                                     : allocate(pointer, given.size, MEMORY_DEVICE, 0);
    if (!status) {
        map_memory_file((uintptr_t)*pointer, given.size, descriptor);
        ts_session_note_write(runtime.live.session, (uintptr_t)*pointer, given.size);
        add_shared(*pointer, -1, given.inode);
    }
    close(descriptor);
    return status;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *pointer)
{
    return CUDA_CALL(THEN(check_given(handle), export_memory(handle, pointer, false)));
}

cudaError_t cudaIpcOpenMemHandle(void **pointer, cudaIpcMemHandle_t handle, unsigned flags)
{
    (void)flags;
    return CUDA_CALL(import_memory(pointer, &handle, NULL));
}

static cudaError_t check_imported(const void *pointer)
{
    const shared_thing *found = find_shared(pointer);
    return found && found->descriptor < 0
               ? cudaSuccess
               : refuse(cudaErrorInvalidValue, "the pointer is not from cudaIpcOpenMemHandle");
}

cudaError_t cudaIpcCloseMemHandle(void *pointer)
{
    return THEN(CUDA_CALL(check_imported(pointer)), cudaFree(pointer));
}

// Such an event has happened by the time that its record returns, so nothing need be shared.
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event)
{
    return CUDA_CALL(THEN((begin_sharing(), check_interprocess(event)),
                          ANSWER(handle, ((cudaIpcEventHandle_t){MAGIC}))));
}

static cudaError_t import_event(cudaEvent_t *event, const cudaIpcEventHandle_t *handle)
{
    begin_sharing();
    if (memcmp(handle, MAGIC, sizeof MAGIC) != 0)
        return refuse(cudaErrorInvalidResourceHandle, "the handle was never made");
    return ANSWER(event, new_event(cudaEventInterprocess | cudaEventDisableTiming));
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t handle)
{
    return CUDA_CALL(import_event(event, &handle));
}

static cudaError_t check_handle_type(enum cudaMemAllocationHandleType type)
{
    begin_sharing();
    if (type != cudaMemHandleTypePosixFileDescriptor)
        stop_at_uncovered("shares a pool by another handle than a file descriptor");
    return cudaSuccess;
}

// A pool's file is empty, and only tells it from others.
static cudaError_t export_pool(int *handle, cudaMemPool_t pool)
{
    const shared_thing *found = find_shared(pool);
    int descriptor = found ? found->descriptor : new_memory_file(0);
    if (descriptor < 0)
        return found ? refuse(cudaErrorInvalidValue, "the pool is another process's")
                     : cudaErrorMemoryAllocation;
    if (!found)
        add_shared(pool, descriptor, inode_of(descriptor));
    return ANSWER(handle, dup(descriptor));
}

cudaError_t cudaMemPoolExportToShareableHandle(void *handle, cudaMemPool_t pool,
                                               enum cudaMemAllocationHandleType type,
                                               unsigned flags)
{
    (void)flags;
    return CUDA_CALL(
        THEN(THEN(check_handle_type(type), check_pool(pool)), export_pool(handle, pool)));
}

static cudaError_t import_pool(cudaMemPool_t *pool, int descriptor)
{
    if (!pool || !inode_of(descriptor))
        return refuse(cudaErrorInvalidValue,
                      "it needs an open descriptor, and a place for the pool");
    *pool = new_pool(current_device);
    add_shared(*pool, -1, inode_of(descriptor));
    return cudaSuccess;
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t *pool, void *handle,
                                                 enum cudaMemAllocationHandleType type,
                                                 unsigned flags)
{
    (void)flags;
    return CUDA_CALL(THEN(check_handle_type(type), import_pool(pool, (int)(intptr_t)handle)));
}

cudaError_t cudaMemPoolExportPointer(struct cudaMemPoolPtrExportData *data, void *pointer)
{
    return CUDA_CALL(THEN(check_given(data), export_memory(data, pointer, true)));
}

cudaError_t cudaMemPoolImportPointer(void **pointer, cudaMemPool_t pool,
                                     struct cudaMemPoolPtrExportData *data)
{
    return CUDA_CALL(
        THEN(THEN(check_pool(pool), check_given(data)), import_memory(pointer, data, pool)));
}
