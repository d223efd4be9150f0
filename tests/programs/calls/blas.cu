// cuBLAS's products against loops on the host. An argument adds a mistake. Link with -lcublas.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdio.h>
#include <string>
#include <vector>

const int m = 5, n = 4, k = 3, pitch = 8, batches = 2, size = pitch * pitch;

template <class T> __global__ void fill(T *matrix, int step)
{
    matrix[threadIdx.x] = T(float(threadIdx.x * step % 7) - 3);
}

template <class T> struct product {
    T *a, *b, *c;
    product()
    {
        int step = 1;
        for (T **matrix : {&a, &b, &c}) {
            cudaMalloc(matrix, batches * size * sizeof(T));
            fill<<<1, batches * size>>>(*matrix, ++step);
        }
    }
    // c should be 2 * a' * b + 3 * c, and untouched between its columns.
    void judge(const char *name, int status, int count)
    {
        std::vector<T> got(batches * size);
        cublasGetVector(got.size(), sizeof(T), c, 1, got.data(), 1);
        int wrong = 0;
        for (int at = 0; at < batches * size; at++) {
            int start = at / size * size, row = at % pitch, column = at % size / pitch;
            int want = at * 4 % 7 - 3, sum = 0;
            for (int i = 0; i < k; i++)
                sum += ((start + row * pitch + i) * 2 % 7 - 3) *
                       ((start + column * pitch + i) * 3 % 7 - 3);
            if (at / size < count && row < m && column < n)
                want = 2 * sum + 3 * want;
            wrong += float(got[at]) != want;
        }
        printf("%s: status %d, %d wrong\n", name, status, wrong);
    }
};

#define SHAPE handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &alpha
#define TRY(T, Scalar, count, name, ...)                                                           \
    {                                                                                              \
        product<T> p;                                                                              \
        Scalar alpha = 2.f, beta = 3.f;                                                            \
        p.judge(#name, name(SHAPE, __VA_ARGS__), count);                                           \
    }

static float **both_of(float *matrix)
{
    float *pointers[] = {matrix, matrix + size}, **on_device;
    cudaMalloc(&on_device, sizeof pointers);
    cudaMemcpy(on_device, pointers, sizeof pointers, cudaMemcpyHostToDevice);
    return on_device;
}

static void make_mistake(cublasHandle_t handle, cudaStream_t stream, const std::string &mistake)
{
    product<float> p;
    float alpha = 2, beta = 3, *fresh;
    cudaMalloc(&fresh, size * sizeof(float));
    cudaDeviceSynchronize();
    if (mistake == "unwritten")
        cublasSgemm(SHAPE, p.a, pitch, p.b, pitch, &beta, fresh, pitch); // ! unwritten
    if (mistake == "overrun")
        cublasSgemm(SHAPE, p.a, 100, p.b, pitch, &beta, p.c, pitch); // ! overrun
    if (mistake == "race") {
        cublasSetStream(handle, stream);
        fill<<<1, size>>>(p.a, 1);
        cublasSgemm(SHAPE, p.a, pitch, p.b, pitch, &beta, p.c, pitch); // ! race
    }
    if (mistake == "unknown")
        cublasSasum(handle, size, p.a, 1, &alpha);
    cudaDeviceSynchronize();
}

__global__ void twice(float *values) { values[threadIdx.x] *= 2; }

int main(int count, char **words)
{
    cublasHandle_t handle;
    cudaStream_t stream;
    cublasCreate(&handle);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (count > 1)
        return make_mistake(handle, stream, words[1]), 0;
    TRY(float, float, 1, cublasSgemm, p.a, pitch, p.b, pitch, &beta, p.c, pitch)
    TRY(double, double, 1, cublasDgemm, p.a, pitch, p.b, pitch, &beta, p.c, pitch)
    TRY(half, half, 1, cublasHgemm, p.a, pitch, p.b, pitch, &beta, p.c, pitch)
    TRY(nv_bfloat16, float, 1, cublasGemmEx, p.a, CUDA_R_16BF, pitch, p.b, CUDA_R_16BF, pitch, &beta,
        p.c, CUDA_R_16BF, pitch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)
    TRY(float, float, 2, cublasSgemmStridedBatched, p.a, pitch, size, p.b, pitch, size, &beta, p.c,
        pitch, size, batches)
    TRY(half, half, 2, cublasGemmStridedBatchedEx, p.a, CUDA_R_16F, pitch, size, p.b, CUDA_R_16F,
        pitch, size, &beta, p.c, CUDA_R_16F, pitch, size, batches, CUBLAS_COMPUTE_16F,
        CUBLAS_GEMM_DEFAULT)
    TRY(float, float, 2, cublasSgemmBatched, both_of(p.a), pitch, both_of(p.b), pitch, &beta,
        both_of(p.c), pitch, batches)

    // A graph keeps alpha and beta, and the product counts as writing its result.
    product<float> p;
    float alpha = 2, beta = 0, *result, first;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaMalloc(&result, m * n * sizeof(float));
    cudaDeviceSynchronize();
    cublasSetStream(handle, stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cublasSgemm(SHAPE, p.a, pitch, p.b, pitch, &beta, result, m);
    twice<<<1, m * n, 0, stream>>>(result);
    cudaStreamEndCapture(stream, &graph);
    alpha = 100;
    cudaGraphInstantiate(&exec, graph);
    cudaGraphLaunch(exec, stream);
    cudaStreamSynchronize(stream);
    cudaMemcpy(&first, result, sizeof first, cudaMemcpyDeviceToHost);
    printf("from a graph: %g\n", first);
    cublasDestroy(handle);
}
