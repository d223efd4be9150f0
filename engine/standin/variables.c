// __device__, __constant__ and __managed__ variables, as the host sees them.
//
// A managed variable has a copy on each side, and what changed is carried over around each launch.
#include "standin/variables.h"

#include <stdlib.h>
#include <string.h>

#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/device.h"
#include "standin/modules.h"
#include "standin/process.h"

typedef struct variable {
    const void *host; // what the program passes as the symbol
    const char *name;
    registration *registration;
    size_t size;
    char *addresses[MAX_DEVICES]; // NULL until its module is loaded, or if the compiler dropped it
    int agreeing_device;
    char *copy, *agreed; // managed only: the host's copy, and the bytes when both last agreed
} variable;

static TS_VECTOR(variable) variables;

// The arguments after `size` repeat what the PTX says.
void __cudaRegisterVar(void **handle, char *host, char *device, const char *name, int is_extern,
                       size_t size, ...)
{
    (void)device, (void)is_extern;
    TS_PUSH(variables,
            (variable){
                .host = host, .name = name, .registration = (registration *)handle, .size = size});
}

void __cudaRegisterManagedVar(void **handle, void **host_pointer, char *device, const char *name,
                              int is_extern, size_t size, ...)
{
    *host_pointer = ts_alloc(size, 1);
    __cudaRegisterVar(handle, *host_pointer, device, name, is_extern, size);
    variable *added = &variables.items[variables.count - 1];
    added->copy = *host_pointer;
    added->agreed = ts_alloc(size, 1);
    add_allocation(added->copy, size, MEMORY_MANAGED_VARIABLE, 0);
}

static bool is_declared_managed(const char *ptx, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = ptx; (at = strstr(at, "(.managed)")); at++) {
        const char *end = at + strcspn(at, "[=;");
        while (end[-1] == ' ')
            end--;
        if ((size_t)(end - at) > length && end[-1 - (ptrdiff_t)length] <= ' ' &&
            !memcmp(end - length, name, length))
            return true;
    }
    return false;
}

void register_managed_variables(registration *owner)
{
    const ts_module *module = owner->module;
    for (const ts_symbol *each = module->symbols; each < module->symbols + module->symbol_count;
         each++)
        if (each->space == TS_SPACE_GLOBAL && each->size &&
            is_declared_managed(module->input.ptx, each->name))
            __cudaRegisterManagedVar((void **)owner, &(void *){0}, NULL, each->name, false,
                                     each->size);
}

char *managed_copy_of(const char *address)
{
    for (variable *each = variables.items; each < variables.items + variables.count; each++)
        if (each->copy && each->addresses[current_device] == address)
            return each->copy;
    return NULL;
}

// Called before the host first uses a managed variable.
char __cudaInitModule(void **handle)
{
    return !CUDA_CALL((load_module((registration *)handle), cudaSuccess));
}

// The host may be storing to its copy just now, so only words that the device has changed go there.
static void fetch(variable *managed)
{
    ts_error error = {0};
    char *fetched = ts_alloc(managed->size, 1);
    require(ts_session_read(runtime.live.session, (uintptr_t)managed->addresses[current_device],
                            fetched, managed->size, &error),
            &error);
    for (size_t at = 0, size; at < managed->size; at += size) {
        size = TS_MIN(sizeof(uint32_t), managed->size - at);
        if (memcmp(fetched + at, managed->agreed + at, size) != 0)
            memcpy(managed->copy + at, fetched + at, size);
    }
    free(managed->agreed);
    managed->agreed = fetched;
    managed->agreeing_device = current_device;
}

static char *device_address(const registration *owner, const char *name)
{
    for (uint32_t i = 0; i < owner->module->symbol_count; i++)
        if (!strcmp(owner->module->symbols[i].name, name))
            return as_pointer(
                ts_session_symbol_address(runtime.live.session, owner->index[current_device], i));
    return NULL;
}

void place_variables(const registration *owner)
{
    for (variable *each = variables.items; each < variables.items + variables.count; each++) {
        if (each->registration != owner)
            continue;
        char *address = each->addresses[current_device] = device_address(owner, each->name);
        if (address)
            add_allocation(address, each->size, MEMORY_VARIABLE, 0);
        allocation *copy = address && each->copy ? allocation_at(each->copy) : NULL;
        if (copy && (!copy->on_device || each->agreeing_device == current_device)) {
            copy->on_device = address;
            memcpy(each->agreed, each->copy, each->size);
            fetch(each);
        }
    }
}

static bool is_live_and_managed(const variable *each)
{
    return each->copy && each->addresses[current_device] &&
           each->registration->index[current_device] != TS_NONE;
}

static void redirect_pointers(const variable *managed, uint8_t *parameters, uint32_t size)
{
    for (uint32_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, parameters + at, sizeof word);
        if (word - (uintptr_t)managed->copy >= managed->size)
            continue;
        word += (uintptr_t)managed->addresses[current_device] - (uintptr_t)managed->copy;
        memcpy(parameters + at, &word, sizeof word);
    }
}

void send_managed_variables(uint8_t *parameters, uint32_t size)
{
    ts_error error = {0};
    for (variable *each = variables.items; each < variables.items + variables.count; each++) {
        if (!is_live_and_managed(each))
            continue;
        redirect_pointers(each, parameters, size);
        if (each->agreeing_device == current_device &&
            !memcmp(each->copy, each->agreed, each->size))
            continue;
        memcpy(each->agreed, each->copy, each->size);
        require(ts_session_write(runtime.live.session, (uintptr_t)each->addresses[current_device],
                                 each->agreed, each->size, &error),
                &error);
    }
}

void fetch_managed_variables(void)
{
    for (variable *each = variables.items; each < variables.items + variables.count; each++)
        if (is_live_and_managed(each))
            fetch(each);
}

bool find_variable(const void *host_variable, char **address, size_t *size)
{
    for (variable *each = variables.items; each < variables.items + variables.count; each++) {
        if (each->host != host_variable)
            continue;
        load_module(each->registration);
        *address = each->copy ? each->copy : each->addresses[current_device];
        *size = each->size;
        return *address;
    }
    return false;
}

cudaError_t refuse_symbol(ts_host_kind kind)
{
    return refuse_as(kind, cudaErrorInvalidSymbol,
                     "the symbol is no __device__ or __constant__ variable; pass the variable "
                     "itself, with no & and no quotes");
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol)
{
    char *start;
    size_t size;
    return CUDA_CALL(find_variable(symbol, &start, &size) ? ANSWER(address, start)
                                                          : refuse_symbol(TS_HOST_FAILED_CALL));
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    char *start;
    size_t bytes;
    return CUDA_CALL(find_variable(symbol, &start, &bytes) ? ANSWER(size, bytes)
                                                           : refuse_symbol(TS_HOST_FAILED_CALL));
}
