// softmax(q k') v for 24 keys, 8 at a time.
__global__ void attend(float *q, float *k, float *v, float *o)
{
    __shared__ float qs[8][8], ks[8][8], vs[8][8], s[8][8];
    int y = threadIdx.y, x = threadIdx.x;
    int own = (blockIdx.x * 8 + y) * 8 + x;
    qs[y][x] = q[own];
    float most = -INFINITY, total = 0, sum = 0;
    for (int first = 0; first < 24; first += 8) {
        ks[y][x] = k[(first + y) * 8 + x];
        vs[y][x] = v[(first + y) * 8 + x];
        __syncthreads();
        float score = 0;
        for (int i = 0; i < 8; i++)
            score += qs[y][i] * ks[x][i];
        s[y][x] = score;
        __syncthreads();
        float before = most;
        for (int j = 0; j < 8; j++)
            most = fmaxf(most, s[y][j]);
        float shrink = __expf(before - most);
        total *= shrink, sum *= shrink;
        for (int j = 0; j < 8; j++) {
            float weight = __expf(s[y][j] - most);
            total += weight;
            sum += weight * vs[j][x];
        }
        __syncthreads();
    }
    o[own] = sum / total;
}
