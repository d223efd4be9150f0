// For headers that both the host and the probe compile.
#ifndef TILESTEP_EVENT_ANYWHERE_H
#define TILESTEP_EVENT_ANYWHERE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define TS_ANYWHERE static __host__ __device__ __forceinline__
#else
#define TS_ANYWHERE static inline
#endif

#endif
