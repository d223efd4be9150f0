// Work that has been queued behind work that is set aside. All of this needs the lock.
#ifndef TILESTEP_STANDIN_BACKLOG_H
#define TILESTEP_STANDIN_BACKLOG_H

#include "standin/operation.h"

typedef cudaError_t performer(const operation *work, agent *doer);

// Performs it now if the stream is free, and else a copy of it later. If the call has to hold the
// host until then, it waits here.
cudaError_t perform_in_turn(const operation *work, agent *stream, performer *perform_it);
bool work_off_backlog(void);                   // as far as it can; returns whether it did anything
bool is_stream_held(const agent *stream);      // new work for it would be queued
bool has_stream_finished(const agent *stream); // for a query

// These may free the lock for a while.
void finish_stream(const agent *stream);
void finish_device(int device);
void finish_all_work(void); // without the lock, as the program ends

#endif
