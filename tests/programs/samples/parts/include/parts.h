__device__ int scaled(int value);
extern "C" double root(double value);
