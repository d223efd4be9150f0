// Kernels for a check on all cores. Each takes 64 blocks of 64 threads, and 4,096 cells.
#include <stdio.h>

#define ME (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void apart(int *cell)
{
    __shared__ int tile[64 * 32];
    tile[threadIdx.x * 32] = cell[ME];
    __syncthreads();
    cell[ME] += tile[(63 - threadIdx.x) * 32];
}

__global__ void race_in_one_block(int *cell)
{
    cell[blockIdx.x == 41 ? ME & ~1 : ME] += ME;
}

__global__ void race_of_far_blocks(int *cell)
{
    cell[ME == 4095 ? 0 : ME] += 1;
}

__global__ void histogram(int *cell)
{
    atomicAdd(&cell[ME * 7 % 5], ME);
}

__global__ void histogram_and_reader(int *cell)
{
    atomicAdd(&cell[0], 1);
    if (ME == 2000)
        cell[1] = cell[0];
}

__global__ void tickets(int *cell)
{
    int ticket = atomicAdd(cell, 1);
    if (ME)
        cell[ME] = ticket;
}

__global__ void float_sum(int *cell)
{
    atomicAdd((float *)cell, 1.0f / (1 + ME));
}

__global__ void waits_for_next_block(int *cell)
{
    for (int tries = 0; ME == 0 && cell[64] != -1; tries++)
        cell[1] = tries;
    if (ME == 64)
        cell[64] = -1;
}

__global__ void prints(int *cell)
{
    cell[ME] += 1;
    if (ME % 1000 == 0)
        printf("%d\n", ME);
}

__global__ void overruns(int *cell)
{
    cell[ME + 1] += 1;
}
