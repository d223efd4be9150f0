// Behaves in the way that its first argument names. `// !` marks the lines that findings name.
#include <stdio.h>
#include <stdlib.h>
#include <string>
#include <unistd.h>

extern "C" int cublasInit();

__global__ void fill(int *cells)
{
    cells[blockIdx.x * blockDim.x + threadIdx.x] = 7; // ! fill
}
__global__ void say(int number)
{
    printf("device %d\n", number);
}
__global__ void forever(volatile int *flag)
{
    while (!*flag)
        ;
}
__global__ void add_up(const int *terms, int *sum)
{
    *sum = terms[0] + terms[1] + terms[2] + terms[3]; // ! unwritten
}

int main(int count, char **arguments)
{
    std::string way = arguments[1];
    int host[8] = {1, 2, 3, 4}, *first, *second, *sum;
    cudaMalloc(&first, 16);
    cudaMalloc(&second, 16);
    cudaMalloc(&sum, 4);
    if (way == "echo") {
        char line[80];
        printf("%s|%s", arguments[count - 1], fgets(line, sizeof line, stdin));
        return 42;
    } else if (way == "talk") {
        printf("before\n");
        say<<<1, 1>>>(1);
        cudaDeviceSynchronize();
        fprintf(stderr, "between\n");
        fill<<<4, 1>>>(first);
        say<<<1, 1>>>(2);
        cudaMemcpy(host, first, 16, cudaMemcpyDeviceToHost);
        printf("after %d\n", host[3]);
    } else if (way == "hurry") {
        say<<<1, 1>>>(1);
    } else if (way == "crash") {
        fill<<<1, 4>>>(first);
        printf("last words\n");
        return *first; // ! crash
    } else if (way == "wild-jump") {
        fill<<<1, 4>>>(first);
        ((void (*)())(size_t)count)();
    } else if (way == "bad-host-pointer") {
        cudaMemcpy((void *)64, first, 16, cudaMemcpyDeviceToHost);
    } else if (way == "sleep") {
        fill<<<1, 4>>>(first);
        printf("asleep\n");
        sleep(100);
    } else if (way == "spin") {
        cudaMemset(sum, 0, 4);
        forever<<<1, 1>>>(sum);
    } else if (way == "large") {
        cudaMalloc(&first, 4 * 256 * 1000);
        fill<<<1000, 256>>>(first);
        cudaMemcpy(host, first + 256 * 1000 - 1, 4, cudaMemcpyDeviceToHost);
        printf("last cell %d\n", host[0]);
    } else if (way == "large-then-small") {
        cudaMalloc(&first, 4 * 256 * 8000);
        fill<<<8000, 256>>>(first);
        add_up<<<1, 1>>>(first + 256 * 8000 - 4, sum);
        cudaMemcpy(host, sum, 4, cudaMemcpyDeviceToHost);
        return host[0] != 28;
    } else if (way == "overrun") {
        cudaMemcpy(first, host, sizeof host, cudaMemcpyHostToDevice); // ! overrun
    } else if (way == "refused") {
        fill<<<0, 4>>>(first); // ! refused
        say<<<1, 1>>>(1);
        cudaDeviceSynchronize();
    } else if (way == "free-twice") {
        cudaFree(first);
        cudaFree(first); // ! free-twice
    } else if (way == "use-after-free") {
        cudaFree(second);
        fill<<<1, 4>>>(second);
    } else if (way == "half-written" || way == "written") {
        cudaMemcpy(first, host, 8, cudaMemcpyHostToDevice);
        cudaMemset(first + 2, 0, way == "written" ? 8 : 4);
        cudaMemcpy(second, first, 16, cudaMemcpyDeviceToDevice);
        add_up<<<1, 1>>>(second, sum);
    } else if (way == "managed-untouched" || way == "managed-zeroed") {
        cudaMallocManaged(&first, 16);
        for (int i = 0; i < 4 && way == "managed-zeroed"; i++)
            first[i] = 0;
        add_up<<<1, 1>>>(first, sum);
    } else if (way == "library") {
        return cublasInit();
    } else if (way == "uncovered") {
        printf("so far\n");
        cudaDestroyExternalMemory(NULL);
    }
}
