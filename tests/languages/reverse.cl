// Reverses each work-group's part twice: through local memory, and then through global memory.
constant float factors[] = {1, 2};

kernel void reverse(global const float *source, global float *between, global float *result,
                    local float *held, constant int *choice)
{
    int item = get_local_id(0), other = get_local_size(0) - 1 - item;
    int start = get_group_id(0) * get_local_size(0);
    held[item] = source[get_global_id(0)] * factors[*choice]; // ! local
    barrier(FIRST);
    between[start + item] = held[other]; // ! global
    barrier(SECOND);
    result[start + item] = between[start + other];
    if (get_global_id(0) == 3)
        printf("item %d has %.1f\n", item, result[item]);
}
