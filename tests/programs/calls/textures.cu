// Textures and surfaces: each geometry, address mode and filter, and the copies of arrays.
#include <cuda_fp16.h>
#include <stdio.h>

enum { W = 8, H = 4, D = 2, SAMPLES = 12 };
enum geometry { FETCH, LINE, PLANE, VOLUME, LAYERS, CUBE, GATHER, LEVEL };

__global__ void sample(cudaTextureObject_t texture, geometry shape, float scale, float *out)
{
    int i = threadIdx.x;
    float x = (i * 1.125f - 2.25f) * scale, y = (i * 0.5f - 0.75f) * scale, z = i * 0.25f * scale;
    switch (shape) {
    case FETCH: out[i] = tex1Dfetch<float>(texture, 7 * i - 7); break;
    case LINE: out[i] = tex1D<float>(texture, x); break;
    case PLANE: out[i] = tex2D<float>(texture, x, y); break;
    case VOLUME: out[i] = tex3D<float>(texture, x, y, z); break;
    case LAYERS: out[i] = tex2DLayered<float>(texture, x, y, i % 3); break;
    case CUBE: out[i] = texCubemap<float>(texture, x * (i % 2 ? 1 : -1), y * (i % 3 - 1) * 3, (i % 4 - 1.5f) * 3.1f); break;
    case GATHER: {
        float4 four = tex2Dgather<float4>(texture, x, y, 0);
        out[i] = four.x + four.y * 64 + four.z / 64 - four.w;
        break;
    }
    case LEVEL: out[i] = tex2DLod<float>(texture, 0.375f, 0.625f, i * 0.25f); break;
    }
}

__global__ void sample_integers(cudaTextureObject_t texture, float *out)
{
    char2 pair = tex2D<char2>(texture, threadIdx.x, 1);
    out[threadIdx.x] = pair.x * 1000 + pair.y;
}

__global__ void paint(cudaSurfaceObject_t surface)
{
    surf2Dwrite(make_uchar4(threadIdx.x, threadIdx.y, 7, 200), surface, threadIdx.x * 4,
                threadIdx.y, cudaBoundaryModeZero);
}

__global__ void read_back(cudaSurfaceObject_t surface, cudaSurfaceBoundaryMode mode, float *out)
{
    uchar4 texel = surf2Dread<uchar4>(surface, ((int)threadIdx.x - 2) * 4, 3, mode);
    out[threadIdx.x] = texel.x + texel.y * 10 + texel.w * 100;
}

static float *out, numbers[6 * W * W];

static void print(const char *label)
{
    cudaError_t status = cudaDeviceSynchronize();
    printf("%s:", status ? cudaGetErrorName(status) : label);
    for (int i = 0; i < SAMPLES; i++)
        printf(" %.3f", out[i]);
    printf("\n");
}

static cudaResourceDesc array_of(cudaChannelFormatDesc format, cudaExtent extent, unsigned flags,
                                 void *values = numbers)
{
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags);
    cudaMemcpy3DParms copy = {};
    size_t row = extent.width * (format.x + format.y + format.z + format.w) / 8;
    copy.extent = {extent.width, extent.height + !extent.height, extent.depth + !extent.depth};
    copy.srcPtr = {values, row, extent.width, copy.extent.height};
    copy.dstArray = resource.res.array.array;
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    return resource;
}

static void show(const char *label, cudaResourceDesc resource, geometry shape,
                 cudaTextureAddressMode mode = cudaAddressModeClamp, bool is_linear = false,
                 bool is_normalized = false, bool scales_values = false)
{
    cudaTextureDesc how = {{mode, mode, mode}, cudaTextureFilterMode(is_linear),
                           cudaTextureReadMode(scales_values)};
    how.normalizedCoords = is_normalized;
    how.borderColor[0] = mode == cudaAddressModeBorder ? -1 : 0;
    how.mipmapFilterMode = how.filterMode;
    how.maxMipmapLevelClamp = 2;
    how.disableTrilinearOptimization = 1;
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &how, NULL);
    sample<<<1, SAMPLES>>>(texture, shape, is_normalized ? 0.25f : 1, out);
    print(label);
    cudaDestroyTextureObject(texture);
}

static void show_mipmap(cudaChannelFormatDesc format)
{
    cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
    cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {W, W, 0}, 3);
    for (int i = 0; i < 3; i++) {
        cudaArray_t level;
        cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, i);
        cudaMemcpy2DToArray(level, 0, 0, numbers + 100 * i, W * 4, (W >> i) * 4, W >> i,
                            cudaMemcpyHostToDevice);
    }
    show("levels", resource, LEVEL, cudaAddressModeClamp, false, true);
    show("between levels", resource, LEVEL, cudaAddressModeClamp, true, true);
    cudaFreeMipmappedArray(resource.res.mipmap.mipmap);
}

static void show_surface(bool overruns)
{
    cudaSurfaceObject_t surface;
    cudaResourceDesc resource =
        array_of(cudaCreateChannelDesc<uchar4>(), {W, H, 0}, cudaArraySurfaceLoadStore);
    cudaCreateSurfaceObject(&surface, &resource);
    paint<<<1, dim3(W + 1, H + 1)>>>(surface);
    read_back<<<1, SAMPLES>>>(surface, overruns ? cudaBoundaryModeTrap : cudaBoundaryModeClamp, out);
    print("surface, clamp");
    read_back<<<1, SAMPLES>>>(surface, cudaBoundaryModeZero, out);
    print("surface, zero");
    uchar4 texel;
    cudaMemcpy2DFromArray(&texel, 4, resource.res.array.array, 5 * 4, 2, 4, 1, cudaMemcpyDefault);
    printf("copied back: %d %d %d\n", texel.x, texel.y, texel.z);
    cudaDestroySurfaceObject(surface);
    cudaFreeArray(resource.res.array.array);
}

int main(int count, char **)
{
    unsigned char bytes[2 * W * H];
    __half halves[W * H];
    cudaMallocManaged(&out, SAMPLES * sizeof *out);
    for (int i = 0; i < 6 * W * W; i++)
        numbers[i] = i + 1;
    for (int i = 0; i < 2 * W * H; i++)
        bytes[i] = i * 9, halves[i / 2] = i * 0.25f;
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();

    cudaResourceDesc flat = {cudaResourceTypeLinear}, pitched = {cudaResourceTypePitch2D};
    cudaMalloc(&flat.res.linear.devPtr, W * W * 4);
    cudaMemcpy(flat.res.linear.devPtr, numbers, W * W * 4, cudaMemcpyHostToDevice);
    flat.res.linear.desc = floats;
    flat.res.linear.sizeInBytes = W * W * 4;
    pitched.res.pitch2D = {flat.res.linear.devPtr, floats, W - 2, H, W * 8};
    show("fetch", flat, FETCH);
    show("pitched", pitched, PLANE);

    cudaResourceDesc plane = array_of(floats, {W, H, 0}, cudaArrayTextureGather);
    const char *modes[] = {"wrap", "clamp", "mirror", "border"};
    for (int way = 0; way < 16; way++)
        show(modes[way % 4], plane, PLANE, cudaTextureAddressMode(way % 4), way & 4, way & 8);
    show("gather", plane, GATHER);
    show("line", array_of(floats, {W, 0, 0}, 0), LINE, cudaAddressModeBorder, true);
    show("volume", array_of(floats, {W, H, D}, 0), VOLUME, cudaAddressModeClamp, true);
    show("layers", array_of(floats, {W, H, D}, cudaArrayLayered), LAYERS);
    show("cube", array_of(floats, {W, W, 6}, cudaArrayCubemap), CUBE, cudaAddressModeClamp, false, true);
    show("halves", array_of(cudaCreateChannelDescHalf(), {W, H, 0}, 0, halves), PLANE);
    show("unsigned bytes", array_of(cudaCreateChannelDesc<unsigned char>(), {W, H, 0}, 0, bytes),
         PLANE, cudaAddressModeClamp, true, false, true);
    cudaResourceDesc pairs = array_of(cudaCreateChannelDesc<char2>(), {W, H, 0}, 0, bytes);
    show("signed bytes", pairs, PLANE, cudaAddressModeClamp, false, false, true);
    cudaTextureDesc how = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &pairs, &how, NULL);
    sample_integers<<<1, SAMPLES>>>(texture, out);
    print("integers");
    show_mipmap(floats);
    show_surface(count > 1);
}
