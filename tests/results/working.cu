// Kernels that are right. slips.py makes wrong ones of them. Each plain_ kernel computes the same
// in the simplest way, on the same launch.
#define TILE 8

__global__ void gemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int step = 0; step < (k + TILE - 1) / TILE; step++) {
        int first = step * TILE;
        a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0.0f;
        b_tile[y][x] = first + y < k && column < n ? b[(first + y) * n + column] : 0.0f;
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}

__global__ void plain_gemm(const float *a, const float *b, float *c, int m, int n, int k)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= m || column >= n)
        return;
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}

// A 16x16 tile for a block of 64 threads, each with 2x2 cells in registers. `a` lies transposed.
__global__ void blocked(const float *a, const float *b, float *c, int n, float beta)
{
    __shared__ float a_tile[4][16], b_tile[4][16];
    int t = threadIdx.x, down = t / 8 * 2, across = t % 8 * 2;
    a += blockIdx.y * 16 * n;
    b += blockIdx.x * 16;
    c += blockIdx.y * 16 * n + blockIdx.x * 16;
    float sums[2][2] = {};
    for (int first = 0; first < n; first += 4) {
        a_tile[t % 4][t / 4] = a[t / 4 * n + first + t % 4];
        b_tile[t / 16][t % 16] = b[(first + t / 16) * n + t % 16];
        __syncthreads();
        for (int i = 0; i < 4; i++) {
            float left[2], right[2];
            for (int r = 0; r < 2; r++) {
                left[r] = a_tile[i][down + r];
                right[r] = b_tile[i][across + r];
            }
            for (int r = 0; r < 2; r++)
                for (int s = 0; s < 2; s++)
                    sums[r][s] += left[r] * right[s];
        }
        __syncthreads();
    }
    for (int r = 0; r < 2; r++)
        for (int s = 0; s < 2; s++) {
            float *cell = &c[(down + r) * n + across + s];
            *cell = sums[r][s] + beta * *cell;
        }
}

__global__ void plain_blocked(const float *a, const float *b, float *c, int n, float beta)
{
    for (int cell = threadIdx.x; cell < 256; cell += blockDim.x) {
        int row = blockIdx.y * 16 + cell / 16, column = blockIdx.x * 16 + cell % 16;
        float sum = 0;
        for (int i = 0; i < n; i++)
            sum += a[row * n + i] * b[i * n + column];
        c[row * n + column] = sum + beta * c[row * n + column];
    }
}

// A 3x3 filter, with zeros beyond the edge.
__global__ void convolve(const float *in, const float *weights, float *out, int width, int height)
{
    __shared__ float tile[TILE + 2][TILE + 2];
    int x = threadIdx.x, y = threadIdx.y;
    for (int i = y * TILE + x; i < (TILE + 2) * (TILE + 2); i += TILE * TILE) {
        int row = blockIdx.y * TILE + i / (TILE + 2) - 1;
        int column = blockIdx.x * TILE + i % (TILE + 2) - 1;
        bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
        tile[i / (TILE + 2)][i % (TILE + 2)] = is_inside ? in[row * width + column] : 0.0f;
    }
    __syncthreads();
    float sum = 0;
    for (int r = 0; r < 3; r++)
        for (int s = 0; s < 3; s++) {
            float weight = weights[r * 3 + s];
            sum += weight * tile[y + r][x + s];
        }
    out[(blockIdx.y * TILE + y) * width + blockIdx.x * TILE + x] = sum;
}

__global__ void plain_convolve(const float *in, const float *weights, float *out, int width,
                               int height)
{
    int y = blockIdx.y * TILE + threadIdx.y, x = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (int row = max(y - 1, 0); row <= min(y + 1, height - 1); row++)
        for (int column = max(x - 1, 0); column <= min(x + 1, width - 1); column++)
            sum += weights[(row - y + 1) * 3 + column - x + 1] * in[row * width + column];
    out[y * width + x] = sum;
}

// An inclusive scan of each block's 128 values: within warps by shuffles, then across them.
__global__ void scan(const int *in, int *out)
{
    __shared__ int totals[4];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int value = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int reach = 1; reach < 32; reach *= 2) {
        int below = __shfl_up_sync(~0u, value, reach);
        if (lane >= reach)
            value += below;
    }
    if (lane == 31)
        totals[warp] = value;
    __syncthreads();
    for (int earlier = 0; earlier < warp; earlier++)
        value += totals[earlier];
    out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void plain_scan(const int *in, int *out)
{
    int first = blockIdx.x * blockDim.x, sum = 0;
    for (int i = 0; i <= threadIdx.x; i++)
        sum += in[first + i];
    out[first + threadIdx.x] = sum;
}

#define HEAD 4

// Causal attention with a running softmax. A thread has one query, and keys come a tile at a time.
__global__ void attend(const float *q, const float *k, const float *v, float *out, int length)
{
    __shared__ float k_tile[TILE][HEAD], v_tile[TILE][HEAD];
    int t = threadIdx.x, query = blockIdx.x * TILE + t;
    float highest = -INFINITY, total = 0, sums[HEAD] = {};
    for (int first = 0; first < length; first += TILE) {
        for (int d = 0; d < HEAD; d++) {
            k_tile[t][d] = k[(first + t) * HEAD + d];
            v_tile[t][d] = v[(first + t) * HEAD + d];
        }
        __syncthreads();
        for (int j = 0; j < TILE && first + j <= query; j++) {
            float score = 0;
            for (int d = 0; d < HEAD; d++)
                score += q[query * HEAD + d] * k_tile[j][d];
            score *= rsqrtf(HEAD);
            float higher = fmaxf(highest, score);
            float fade = expf(highest - higher);
            float weight = expf(score - higher);
            total = total * fade + weight;
            for (int d = 0; d < HEAD; d++)
                sums[d] = sums[d] * fade + weight * v_tile[j][d];
            highest = higher;
        }
        __syncthreads();
    }
    for (int d = 0; d < HEAD; d++)
        out[query * HEAD + d] = sums[d] / total;
}

__global__ void plain_attend(const float *q, const float *k, const float *v, float *out, int length)
{
    int query = blockIdx.x * TILE + threadIdx.x;
    float total = 0, sums[HEAD] = {};
    for (int key = 0; key <= query; key++) {
        float score = 0;
        for (int d = 0; d < HEAD; d++)
            score += q[query * HEAD + d] * k[key * HEAD + d];
        float weight = expf(score * rsqrtf(HEAD));
        total += weight;
        for (int d = 0; d < HEAD; d++)
            sums[d] += weight * v[key * HEAD + d];
    }
    for (int d = 0; d < HEAD; d++)
        out[query * HEAD + d] = sums[d] / total;
}
