// A file with no function. The bytes of its debug information include that of a slash.
struct padded {
    char bytes[47];
};

__device__ padded unused;
__device__ int offset = 100;
