// Counts the blocks that are on one SM at the same time.
__global__ void count_neighbours(int *present, int *most)
{
    if (threadIdx.x > 0)
        return;
    unsigned sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    int here = atomicAdd(&present[sm], 1) + 1;
    atomicMax(most, here);
    __nanosleep(1000000); // stands for the block's work
    atomicSub(&present[sm], 1);
}
