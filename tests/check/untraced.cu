// A correct kernel that, if asked to, runs an instruction whose effects no check knows.

// check: --block 32 --arg a=iota:32
__global__ void discards(int *a, int *spare, int is_taken)
{
    if (is_taken)
        asm volatile("discard.global.L2 [%0], 128;" ::"l"(spare)); // !
    a[threadIdx.x]++;
}
