// Right, unless MISTAKE names one.
enum { NONE, COUNT, ALONE, EVENT, FOREIGN, EARLY, UNAWAITED };

kernel void copies(global int *data, global long *totals)
{
    local int first[40], second[40];
    local long sum;
    int i = get_local_id(0);
    for (int round = 0; round < 2; round++) {
        event_t events[2];
        if (i == 0)
            sum = 0;
        int count = 40 - (MISTAKE == COUNT && i == 35);
        events[0] = async_work_group_copy(first, data, count, 0); // ! count
        events[1] = async_work_group_strided_copy(second, data, 20, 2, 0);
        async_work_group_strided_copy(second + 20, data + 1, 20, 2, events[1]);
        wait_group_events(1, events + (MISTAKE == EVENT && i == 35)); // ! event
        int own = first[i];
        if (MISTAKE == EARLY)
            own += second[i]; // ! early
        wait_group_events(1, events + 1);
        atom_add(&sum, (long)(own + second[i]) << 32);
        barrier(CLK_LOCAL_MEM_FENCE);
        atom_max(totals, sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    atom_min(totals + 1, -((long)i << 32));
    atom_dec(totals + 2);
    atom_cmpxchg(totals + 3, 0L, 1L << 40);

    event_t none = 0;
    if (MISTAKE == FOREIGN)
        wait_group_events(1, &none); // ! foreign
    if (MISTAKE == UNAWAITED || (MISTAKE == ALONE && i == 35))
        async_work_group_copy(first, data, 1, 0); // ! alone unawaited
}
