"""A PyTorch extension that is right, unless the argument names a mistake."""
# mypy: ignore-errors
import sys

import torch
from torch.utils.cpp_extension import load_inline

MISTAKE = "".join(sys.argv[1:])

# Without PyTorch's headers it compiles in seconds.
KERNEL = """
#include <stdint.h>
__constant__ float factor;
__global__ void scale(const float *source, float *result, int n)
{
    if (threadIdx.x < n)
        result[threadIdx.x] = source[threadIdx.x] * factor; // ! bounds empty
}
extern "C" void run(const float *source, float *result, int n, float given)
{
    cudaMemcpyToSymbol(factor, &given, sizeof given);
    scale<<<1, 128>>>(source, result, n);
}
"""
BINDING = """
#include <torch/library.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
extern "C" void run(const float *source, float *result, int n, float given);
static void scale(at::Tensor source, at::Tensor result, int64_t n, bool copies)
{
    at::Tensor staged = at::empty_like(source);
    if (copies)
        staged.copy_(source);
    run(staged.data_ptr<float>(), result.data_ptr<float>(), n, 3);
}
TORCH_LIBRARY(scaling, library) { library.def("scale", scale); }
"""

load_inline("scaling", BINDING, KERNEL, is_python_module=False, no_implicit_headers=True)
source = torch.rand(128, device="cuda")
result = torch.empty(100, device="cuda")
torch.ops.scaling.scale(source, result, 100 + (MISTAKE == "bounds"), MISTAKE != "empty")
print("scale", torch.equal(result, 3 * source[:100]))
