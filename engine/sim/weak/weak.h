// The PTX memory model, as the rest of the simulator sees it. Memory always holds the newest
// values. Beside it the model keeps each word's earlier ones and what every thread knows, and so
// can let a load see an older value, or a store land beneath newer ones.
//
// A machine whose `weak` is NULL is sequentially consistent, and these are not to be called.
#ifndef TILESTEP_SIM_WEAK_WEAK_H
#define TILESTEP_SIM_WEAK_WEAK_H

#include "sim/locate.h"

// model.c
void ts_weak_open(sim_machine *machine);   // if its order has any use for the model
void ts_weak_review(sim_machine *machine); // closes it once it costs too much, or has no more use
void ts_weak_close(sim_machine *machine);
void ts_weak_begin_block(sim_machine *machine, sim_block *block);

// accesses.c. Each does one lane's part of a landing, and returns its lag.
uint32_t ts_weak_load(sim_turn *turn, uint32_t site, const sim_landing *landing, unsigned lane,
                      uint8_t *value);
uint32_t ts_weak_store(sim_turn *turn, uint32_t site, const sim_landing *landing, unsigned lane,
                       const uint8_t *value);
typedef void sim_update(const sim_turn *turn, const sim_op *op, unsigned lane, uint8_t *cell);
uint32_t ts_weak_atomic(sim_turn *turn, const sim_op *op, const sim_landing *landing, unsigned lane,
                        sim_update *update, uint8_t *found);
// For bytes that a copy has written: whoever waits for it sees them.
void ts_weak_forget(sim_machine *machine, const uint8_t *cell, size_t size);
// Takes the writes that no proxy fence has followed out of a copy of some bytes.
void ts_weak_read_through_proxy(sim_machine *machine, const uint8_t *cell, size_t size,
                                uint8_t *value);

// promises.c: for the access that the turn's first lane is about to make.
void ts_weak_promise(sim_turn *turn, const sim_op *op, const ts_sim_choice *choice);
// dependence.c, while any promise is open. Some lanes may have to wait before an op for that.
uint32_t ts_weak_held_lanes(const sim_turn *turn, const sim_op *op);
uint32_t ts_weak_dependent_lanes(const sim_turn *turn, const sim_op *op);
bool ts_weak_follow_promises(sim_turn *turn, const sim_op *op); // whether the op is to run now

// synchronization.c
void ts_weak_fence(sim_turn *turn, const ts_site *site); // of any kind
void ts_weak_sync_warp(sim_machine *machine, sim_warp *warp, uint32_t lanes);
void ts_weak_arrive(sim_turn *turn, uint32_t barrier, bool is_counted);
// Before the barrier's lanes are woken.
void ts_weak_release_barrier(sim_machine *machine, sim_block *block, uint32_t barrier);
void ts_weak_exit(sim_turn *turn);
void ts_weak_arrive_in_cluster(sim_turn *turn);
void ts_weak_release_cluster(sim_machine *machine, sim_cluster *cluster);
void ts_weak_wait_in_cluster(sim_turn *turn);
// An mbarrier's word, or the heap's first, passes on what those who signalled there knew.
void ts_weak_signal(sim_turn *turn, uint32_t lanes, const uint8_t *word);
void ts_weak_await(sim_turn *turn, uint32_t lanes, const uint8_t *word);

#endif
