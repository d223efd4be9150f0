// Tensor copies of every type, rank and swizzle, with boxes that hang over the tensor's edges.
#include <cuda.h>
#include <cudaTypedefs.h>

#include "cases.h"

enum { TILE_BYTES = 5120, TENSOR_BYTES = 16384, MOST_ROWS = 32 };
enum direction { LOAD, STORE, ADD, MIN, MAX, INC, DEC, AND, OR, XOR, DIRECTIONS };

struct request {
    int direction, rank, at[5];
    uint32_t tile_offset, bytes;
};

#define AT "r"(r.at[0]), "r"(r.at[1]), "r"(r.at[2]), "r"(r.at[3]), "r"(r.at[4])
#define IN_RANK(n, coordinates, head, middle, tail)                                                \
    if (r.rank == n)                                                                               \
    asm volatile(head "." #n "d." middle "[%0, {" coordinates "}]" tail ";" ::"l"(&map),           \
                 "r"(shared(tile) + r.tile_offset), "r"(shared(&barrier)), AT                      \
                 : "memory")
#define IN_ANY_RANK(...)                                                                           \
    IN_RANK(1, "%3", __VA_ARGS__);                                                                 \
    IN_RANK(2, "%3, %4", __VA_ARGS__);                                                             \
    IN_RANK(3, "%3, %4, %5", __VA_ARGS__);                                                         \
    IN_RANK(4, "%3, %4, %5, %6", __VA_ARGS__);                                                     \
    IN_RANK(5, "%3, %4, %5, %6, %7", __VA_ARGS__)
#define REDUCE(name, operation)                                                                    \
    if (r.direction == name) {                                                                     \
        IN_ANY_RANK("cp.reduce.async.bulk.tensor", "global.shared::cta." operation ".bulk_group ", \
                    ", [%1]");                                                                     \
    }

// `image` is the tile before and after, and then whether the barrier got all its bytes.
__global__ void copy_box(const __grid_constant__ CUtensorMap given, const CUtensorMap *in_memory,
                         request r, uint32_t *image)
{
    __shared__ __align__(1024) uint8_t tile[TILE_BYTES];
    __shared__ uint64_t barrier;
    const CUtensorMap &map = in_memory ? *in_memory : given;
    if (in_memory)
        asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(&map)
                     : "memory");
    copy_together(tile, image, TILE_BYTES);
    if (threadIdx.x == 0 && r.direction == LOAD) {
        init_barrier(&barrier, 1);
        asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
        IN_ANY_RANK("cp.async.bulk.prefetch.tensor", "L2.global ", "");
        arrive_expecting(&barrier, r.bytes);
        IN_ANY_RANK("cp.async.bulk.tensor",
                    "shared::cluster.global.mbarrier::complete_tx::bytes [%1], ", ", [%2]");
        image[TILE_BYTES / 4] = await(&barrier, 0);
    } else if (threadIdx.x == 0) {
        if (r.direction == STORE) {
            IN_ANY_RANK("cp.async.bulk.tensor", "global.shared::cta.tile.bulk_group ", ", [%1]");
        }
        REDUCE(ADD, "add")
        REDUCE(MIN, "min")
        REDUCE(MAX, "max")
        REDUCE(INC, "inc")
        REDUCE(DEC, "dec")
        REDUCE(AND, "and")
        REDUCE(OR, "or")
        REDUCE(XOR, "xor")
        asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
    }
    copy_together(image, tile, TILE_BYTES);
}

// Changes a map on the device.
__global__ void rebuild(const __grid_constant__ CUtensorMap given, void *start, int rank,
                        CUtensorMap *out)
{
    __shared__ __align__(128) CUtensorMap map;
    if (threadIdx.x == 0) {
        map = given;
#define REPLACE(field, operands)                                                                   \
    asm volatile("tensormap.replace.tile." field ".shared::cta.b1024." operands                    \
                 ";" ::"r"(shared(&map)),                                                          \
                 "l"(start), "r"(rank - 1)                                                         \
                 : "memory")
        REPLACE("global_address", "b64 [%0], %1");
        REPLACE("rank", "b32 [%0], %2");
        REPLACE("global_dim", "b32 [%0], 0, 9");
        REPLACE("global_dim", "b32 [%0], 1, 2");
        REPLACE("global_stride", "b64 [%0], 0, 48");
        REPLACE("swizzle_mode", "b32 [%0], 0");
        REPLACE("interleave_layout", "b32 [%0], 0");
        if (rank == 4) {
            REPLACE("elemtype", "b32 [%0], 11");
            REPLACE("fill_mode", "b32 [%0], 1");
        }
        REPLACE("box_dim", "b32 [%0], 1, 3");
        REPLACE("element_stride", "b32 [%0], 1, 2");
    }
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
                 ".sync.aligned [%0], [%1], 128;" ::"l"(out),
                 "r"(shared(&map))
                 : "memory");
}

#define ORDERED (1 << ADD | 1 << MIN | 1 << MAX)
#define BITWISE (1 << AND | 1 << OR | 1 << XOR)
// In the order of CUtensorMapDataType.
static const struct {
    const char *name;
    int size, reductions;
    bool is_float;
} types[] = {{"u8", 1},
             {"u16", 2},
             {"u32", 4, ORDERED | BITWISE | 1 << INC | 1 << DEC},
             {"s32", 4, ORDERED},
             {"u64", 8, ORDERED | BITWISE},
             {"s64", 8, 1 << MIN | 1 << MAX},
             {"f16", 2, ORDERED, true},
             {"f32", 4, 1 << ADD, true},
             {"f64", 8, 1 << ADD, true},
             {"bf16", 2, ORDERED, true},
             {"f32.ftz", 4, 1 << ADD, true},
             {"tf32", 4, 1 << ADD, true},
             {"tf32.ftz", 4, 1 << ADD, true}};

static PFN_cuTensorMapEncodeTiled_v12000 encode;
static uint8_t *tensor;
static uint32_t *image;
static CUtensorMap *rebuilt;

static void run_case(int direction, int type, int rank, int swizzle, bool is_rebuilt = false)
{
    static const char *const directions[] = {"load", "store", "add", "min", "max",
                                             "inc",  "dec",   "and", "or",  "xor"};
    if (!begin_case())
        return;
    fill_randomly(tensor, TENSOR_BYTES);
    fill_randomly(image, TILE_BYTES + 4);
    const int size = types[type].size, per_chunk = 16 / size, span = swizzle ? 1 << swizzle : 8;
    const int chunks = swizzle && random_below(4) ? span : 1 + random_below(span);
    request r = {direction, rank, {}, 128u * random_below(8)};
    cuuint64_t sizes[5], strides[5] = {};
    cuuint32_t box[5], steps[5] = {1, 1, 1, 1, 1};
    box[0] = chunks * per_chunk;
    for (int rows = MOST_ROWS + 1; rows > MOST_ROWS || strides[rank - 1] > TENSOR_BYTES;) {
        sizes[0] = box[0] + random_below(2 * per_chunk);
        strides[0] = (sizes[0] * size + 31) / 32 * 32 + 16 * random_below(2);
        r.at[0] = (random_below(4) - (direction == LOAD)) * per_chunk;
        rows = 1;
        for (int d = 1; d < rank; d++) {
            const int longest = rank == 2 ? 20 : rank == 3 ? 6 : 3;
            steps[d] = random_below(5) ? 1 : 2 + random_below(2);
            box[d] = 1 + random_below(longest);
            sizes[d] = box[d] + random_below(2);
            strides[d] = strides[d - 1] * sizes[d];
            r.at[d] = random_below(2) ? 0 : random_below(3) - (direction == LOAD);
            rows *= (box[d] + steps[d] - 1) / steps[d];
        }
        r.bytes = rows * box[0] * size;
    }
    if (is_rebuilt && rank > 1)
        r.bytes = r.bytes / ((box[1] + steps[1] - 1) / steps[1]) * 2;
    const int fill = types[type].is_float && random_below(2);
    char name[200];
    int length = sprintf(name, "%s %s swizzle %d fill %d at +%u", directions[direction],
                         types[type].name, swizzle, fill, r.tile_offset);
    for (int d = 0; d < rank; d++)
        length += sprintf(name + length, " %d+%u/%u<%d*%d", r.at[d], box[d], steps[d],
                          (int)sizes[d], d ? (int)strides[d - 1] : size);
    alignas(64) CUtensorMap map;
    if (encode(&map, (CUtensorMapDataType)type, rank, tensor, sizes, strides, box, steps,
               CU_TENSOR_MAP_INTERLEAVE_NONE, (CUtensorMapSwizzle)swizzle,
               (CUtensorMapL2promotion)random_below(4), (CUtensorMapFloatOOBfill)fill)) {
        printf("%d %s: refused\n", case_count, name);
        exit(1);
    }
    if (is_rebuilt)
        rebuild<<<1, 32>>>(map, tensor + 32, rank, rebuilt);
    copy_box<<<1, 64>>>(map, is_rebuilt ? rebuilt : NULL, r, image);
    if (direction == LOAD)
        end_case(name, image, TILE_BYTES + 4);
    else
        end_case(name, tensor, strides[rank - 1]);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    cudaDriverEntryPointQueryResult found;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000,
                                     cudaEnableDefault, &found);
    cudaMalloc(&tensor, TENSOR_BYTES);
    cudaMalloc(&rebuilt, sizeof *rebuilt);
    cudaMalloc(&image, TILE_BYTES + 4);
    for (int type = 0; type < 13; type++)
        for (int rank = 1; rank <= 5; rank++) {
            for (int swizzle = 0; swizzle < 4; swizzle++)
                run_case(LOAD, type, rank, swizzle);
            run_case(STORE, type, rank, (type + rank) % 4);
        }
    for (int type = 0; type < 13; type++)
        for (int direction = ADD; direction < DIRECTIONS; direction++)
            for (int rank = 2; rank <= 3 && types[type].reductions >> direction & 1; rank++)
                run_case(direction, type, rank, (type + direction + rank) % 4);
    for (int rank = 1; rank <= 5; rank++)
        run_case(LOAD, 2 * rank - 1, rank, rank % 4, true);
}
