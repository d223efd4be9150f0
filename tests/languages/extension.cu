// A PyTorch extension's source, whose kernel needs nothing of PyTorch's.
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

#define CHECK_INPUT(x) TORCH_CHECK(x.is_cuda(), #x " must be on the GPU; {")

namespace scaling
{

/* Called with a torch::Tensor's data. */
template <typename scalar_t> __global__ void scale(scalar_t *values, int64_t n)
{
    if (threadIdx.x <= n)
        values[threadIdx.x] *= 2; // ! bounds
}

torch::Tensor forward(torch::Tensor values)
{
    CHECK_INPUT(values);
    AT_DISPATCH_FLOATING_TYPES(values.scalar_type(), "scale", [&] {
        scale<<<1, 32>>>(values.data_ptr<scalar_t>(), values.numel());
    });
    return values;
}

} // namespace scaling

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module)
{
    module.def("forward", &scaling::forward);
}
