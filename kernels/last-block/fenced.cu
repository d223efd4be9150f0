// Fences tie each part to its ticket.
__device__ int tickets = 0;

__global__ void add_up(int *in, int *part, int *total)
{
    int b = blockIdx.x;
    part[b] = in[2 * b] + in[2 * b + 1];
    __threadfence(); // my part, then my ticket
    int ticket = atomicAdd(&tickets, 1);
    if (ticket == 3) {
        __threadfence(); // tickets, then parts
        *total = part[0] + part[1] + part[2] + part[3];
    }
}
