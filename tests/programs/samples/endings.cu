// Results that the host fetches, and ways to die. `endings NAME` takes one.
// The line that its report must name ends in `// ! NAME`.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

enum { N = 100 };
struct padded {
    char tag;
    double value;
};
static int *cells;

__global__ void fills(int *cells, int stride)
{
    cells[threadIdx.x * stride] = threadIdx.x + 1;
}

__global__ void fills_fields(padded *items)
{
    items[threadIdx.x].tag = 1;
    items[threadIdx.x].value = 2;
}

static void fetch(int *to)
{
    cudaMemcpy(to, cells, N * sizeof(int), cudaMemcpyDefault); // ! none, tail, stride, stack, front
}

static int sum_of(const int *values, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static int on_heap(int filled, int stride, int used)
{
    int *values = (int *)malloc(N * sizeof(int));
    fills<<<1, filled>>>(cells, stride);
    fetch(values);
    int sum = sum_of(values, used);
    free(values);
    return sum;
}

static int on_stack(int used)
{
    int values[N];
    fills<<<1, 96>>>(cells, 1);
    fetch(values);
    return sum_of(values, used);
}

// Code with no hooks puts zeros where the unwritten bytes were.
static int reuses_stack()
{
    int device;
    cudaGetDevice(&device);
    return sum_of(&device, 1);
}

static int reuses_heap()
{
    return sum_of((int *)calloc(N, sizeof(int)), N);
}

static int overwrites()
{
    std::vector<int> values(N);
    fills<<<1, 96>>>(cells, 1);
    fetch(values.data());
    for (int i = 96; i < N; i++)
        values[i] = 0;
    return sum_of(values.data(), N);
}

static int with_padding()
{
    padded items[4], *on_device = (padded *)cells;
    fills_fields<<<1, 4>>>(on_device);
    cudaMemcpy(items, on_device, sizeof items, cudaMemcpyDefault);
    padded last = items[3];
    return last.tag + last.value + items[0].tag;
}

static int recurses(int depth)
{
    return recurses(depth + 1) + 1;
}

static void in_child(bool is_executed)
{
    if (fork()) {
        wait(NULL);
        return;
    }
    if (is_executed)
        execl("/proc/self/exe", "endings", "none", NULL);
    fills<<<1, N>>>(cells, 1);
    _exit(0);
}

static void opens_anew(const char *path)
{
    for (int descriptor = 3; descriptor < 256; descriptor++)
        close(descriptor);
    for (int i = 0; i < 20; i++)
        fopen(path, "a");
    fills<<<1, N>>>(cells, 1);
}

int main(int, char **words)
{
    int *other, *volatile nowhere = (int *)8, values[N];
    cudaMalloc(&cells, N * sizeof(int));
    cudaMalloc(&other, N * sizeof(int));
    fills<<<1, N>>>(other, 1);
#define WAY(name) if (!strcmp(words[1], #name))
    WAY(none) fetch(values);
    WAY(tail) on_heap(96, 1, N);
    WAY(stride) on_heap(50, 2, 2);
    WAY(stack) on_stack(N);
    WAY(front) on_heap(96, 1, 96), reuses_heap(), on_stack(96), reuses_stack(), overwrites();
    WAY(padding) with_padding();
    WAY(wild) *nowhere = 1;              // ! wild
    WAY(in_call) cudaGetDevice(nowhere); // ! in_call
    WAY(overflow) recurses(0);
    WAY(forks) in_child(false);
    WAY(starts_itself) in_child(true);
    WAY(closes) opens_anew(words[2]);
    WAY(killed) raise(SIGKILL);
    WAY(alarm) raise(SIGALRM);
}
