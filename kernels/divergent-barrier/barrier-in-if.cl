// Work-items that have found their price skip a barrier.
kernel void search(global const float *price, int n, global int *first)
{
    local float tile[64];
    int t = get_local_id(0), limit = 2 * t;
    bool done = false;
    for (int base = 0; base < n; base += 64) {
        tile[t] = price[base + t];
        if (!done) {
            barrier(CLK_LOCAL_MEM_FENCE); // only those still looking
            for (int i = 0; i < 64 && !done; i++) {
                if (tile[i] > limit) {
                    first[t] = base + i;
                    done = true;
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE); // everyone
    }
}
