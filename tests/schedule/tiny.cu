// Kernels small enough for every interleaving to be tried one by one. Each takes four cells.
#include <cstdio>

#define ME (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void lost_update(int *cell)
{
    cell[0] = cell[0] + 1;
}

__global__ void store_then_load(int *cell)
{
    cell[ME] = 1;
    cell[2 + ME] = cell[1 - ME];
}

__global__ void tickets(int *cell)
{
    cell[1 + ME] = atomicAdd(cell, 1);
}

__global__ void last_writer(int *cell)
{
    cell[0] = ME;
    cell[1] = ME;
}

__global__ void after_barrier(int *cell)
{
    __shared__ int last;
    last = threadIdx.x;
    __syncthreads();
    cell[0] = 2 * cell[0] + last + threadIdx.x;
}

__global__ void racy_branch(int *cell)
{
    if (ME == 0)
        cell[0] = 1;
    else if (cell[0])
        cell[1] += ME;
    else
        cell[2] = ME;
}

__global__ void overlapping_widths(int *cell)
{
    if (ME == 0)
        *(long long *)cell = 0x0101010101010101;
    else
        ((char *)cell)[3 * ME] = ((char *)cell)[7] + 2;
}

__global__ void shuffled(int *cell)
{
    int seen = cell[0];
    cell[0] = seen + 1 + ME;
    cell[1] = __shfl_xor_sync(3, seen, 1) + ME;
}

__global__ void flag_and_spin(int *cell)
{
    volatile int *shared = cell;
    if (ME == 0) {
        shared[0] = 1;
        shared[1] = 7;
    } else {
        while (!shared[0])
            continue;
        shared[2] = shared[1];
    }
}

// The load may stay stale for ever, whatever else is written meanwhile.
__global__ void plain_spin(int *cell)
{
    if (ME == 0) {
        cell[0] = 1;
        cell[1] = 7;
    } else {
        while (!cell[0])
            continue;
        cell[2] = 1;
    }
}

// The flag may be down again before the other thread has looked.
__global__ void missed_pulse(int *cell)
{
    if (ME == 0) {
        atomicExch(cell, 1);
        atomicExch(cell, 0);
    } else {
        while (!atomicAdd(cell, 0))
            continue;
        cell[2] = 1;
    }
}

__global__ void counts_polls(int *cell)
{
    int polls = 0;
    if (ME == 0)
        atomicExch(cell, 1);
    while (ME && polls < 4 && !*(volatile int *)cell)
        polls++;
    cell[1 + ME] = polls;
}

__global__ void prints_what_it_sees(int *cell)
{
    printf("%d sees %d\n", ME, cell[0]);
    cell[0] = ME + 1;
}

__global__ void own_cells(int *cell)
{
    cell[ME] += ME + 1;
}

__global__ void commuting(int *cell)
{
    atomicAdd(cell, ME + 1);
    cell[1] = ME / 2;
    if (ME == 0)
        cell[2] = cell[1];
}

__global__ void try_lock(int *cell)
{
    if (atomicCAS(cell, 0, 1) == 0) {
        cell[1] += ME + 1;
        atomicExch(cell, 0);
    }
}

__global__ void fenced_exchange(int *cell)
{
    cell[ME] = 1;
    __threadfence();
    cell[2 + ME] = cell[1 - ME];
}

__device__ int visits = 10;

__global__ void counts_in_variable(int *cell)
{
    atomicAdd(&visits, 1);
}

struct halves {
    unsigned low : 4, high : 4;
    int other;
};

__global__ void bit_fields(halves *cell)
{
    if (ME == 0)
        cell->low = 1;
    else
        cell->high = 1;
}
