// What host code does wrong with buffers. `host_misuse` is right, and `host_misuse NAME` has one
// part wrong. Its lines end in `// ! NAME`.
#include <stdio.h>
#include <string.h>
#include <vector>

enum { N = 32, BYTES = N * sizeof(int) };

static const char *wrong_way;
static volatile int seen;

#define IS_WRONG !strcmp(wrong_way, __func__)

__global__ void fill(int *values)
{
    values[threadIdx.x] = threadIdx.x % 2 ? 0 : 7;
}

__global__ void increment(int *values)
{
    values[threadIdx.x]++; // ! half_staged
}

static void runs_past()
{
    int *values, *others;
    cudaMallocManaged(&values, BYTES);
    cudaMallocHost(&others, BYTES);
    for (int i = 0; i < N + IS_WRONG; i++)
        values[i] = 0; // ! runs_past
    memset(others, 0, BYTES);
    for (int i = 0; i < N + IS_WRONG; i++)
        seen = others[i]; // ! runs_past
}

static void short_grid()
{
    int *values;
    cudaMallocManaged(&values, 2 * BYTES);
    fill<<<1, N - IS_WRONG>>>(values);
    cudaDeviceSynchronize();
    values[N] = 0;
    for (int i = 0; i <= N; i++)
        seen = values[i]; // ! short_grid
}

static void half_staged()
{
    int *staged, *values;
    cudaMallocHost(&staged, 2 * BYTES);
    cudaMalloc(&values, 2 * BYTES);
    memset(staged, 0, IS_WRONG ? N : BYTES);
    cudaMemcpy(values, staged, 2 * BYTES, cudaMemcpyHostToDevice);
    increment<<<1, N>>>(values);
}

static void first_of_many()
{
    int *values;
    cudaMalloc(&values, 2 * BYTES);
    fill<<<1, N>>>(values);
    std::vector<std::vector<int>> results(20, std::vector<int>(2 * N));
    for (auto &result : results)
        cudaMemcpy(result.data(), values, 2 * BYTES, cudaMemcpyDeviceToHost); // ! first_of_many
    seen = results[0][N - !IS_WRONG];
}

// A library with no hooks stores the zero.
static void scanned()
{
    int *values;
    cudaMallocManaged(&values, BYTES);
    fill<<<1, 1>>>(values);
    cudaDeviceSynchronize();
    sscanf("5 0", "%d %d", &values[1], &values[2]);
    seen = values[2];
}

int main(int count, char **words)
{
    wrong_way = count > 1 ? words[1] : "";
    runs_past();
    short_grid();
    half_staged();
    first_of_many();
    scanned();
    cudaDeviceSynchronize();
}
