// A shared library that the program opens by name.
__global__ void overrun(int *cells)
{
    cells[threadIdx.x + 1] = 0; // ! overruns
}

extern "C" void plug(int *cells)
{
    overrun<<<1, 64>>>(cells);
    cudaMemset(cells, 0, 1000); // ! too long
}
