// The rows of the opcode table for asynchronous copies, mbarriers and clusters. Their sites have
// checked most of their modifiers.
#ifndef TILESTEP_SIM_ASYNC_FORMS_H
#define TILESTEP_SIM_ASYNC_FORMS_H

#include "sim/decoder.h"

sim_family ts_decode_copy, ts_decode_sync, ts_decode_is_own_shared, ts_decode_replace,
    ts_decode_map_copy;
sim_compute ts_op_pending_count, ts_op_map_to_rank, ts_op_rank_of, ts_op_is_in_rank;

// clang-format off
#define ASYNC_FORMS                                                                                \
    {"cp", "async bulk prefetch *", ts_decode_nothing},                                            \
    {"cp", "async commit_group|wait_group|wait_all|mbarrier *", ts_decode_sync},                   \
    {"cp", "async *", ts_decode_copy},                                                             \
    {"st", "async *", ts_decode_copy},                                                             \
    {"red", "async *", ts_decode_copy},                                                            \
    {"mbarrier", "pending_count b64", ts_decode_unary, ts_op_pending_count},                       \
    {"mbarrier", "*", ts_decode_sync},                                                             \
    {"wgmma", "fence|commit_group|wait_group sync aligned", ts_decode_sync},                       \
    {"fence", "proxy *", ts_decode_sync},                                                          \
    {"membar", "proxy *", ts_decode_sync},                                                         \
    {"barrier", "cluster arrive|wait {release|relaxed|acquire} {aligned}", ts_decode_sync},        \
    {"tensormap", "replace tile b1024 *", ts_decode_replace},                                      \
    {"tensormap", "cp_fenceproxy global shared::cta *", ts_decode_map_copy},                       \
    {"mapa", "{shared::cluster} u32|u64", ts_decode_binary, ts_op_map_to_rank},                    \
    {"getctarank", "{shared::cluster} u32|u64", ts_decode_unary, ts_op_rank_of},                   \
    {"isspacep", "shared|shared::cta", ts_decode_is_own_shared, ts_op_is_in_rank}
// clang-format on

#endif
