#include "standin/host_functions.h"

#include <stdlib.h>

#include "standin/backlog.h"
#include "standin/call.h"
#include "standin/capture.h"
#include "standin/host_threads.h"
#include "standin/observer.h"
#include "standin/operation.h"
#include "standin/streams.h"

cudaError_t describe_host_function(operation *work, cudaHostFn_t function, void *data)
{
    *work = new_operation(cudaGraphNodeTypeHost);
    work->host = (struct cudaHostNodeParams){function, data};
    return check_given(function);
}

static void call_in_stream(const operation *work, agent *doer)
{
    struct cudaHostNodeParams called = work->host;
    report_operation(work, doer, TS_WORK_HOST_FUNCTION, NULL, 0);
    agent *acting = begin_host_function(doer);
    const char *paused = call_pause();
    called.fn(called.userData);
    call_begin(paused);
    this_thread()->acting = acting;
}

cudaError_t perform_host_function(const operation *work, agent *doer)
{
    cudaError_t status = reveal_device_results();
    if (!status)
        call_in_stream(work, doer);
    return status;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    return SUBMIT(stream, describe_host_function(&work, function, data));
}

typedef struct callback_call {
    cudaStreamCallback_t callback;
    cudaStream_t stream;
    cudaError_t status;
    void *data;
} callback_call;

static void call_back(void *context)
{
    callback_call *call = context;
    call->callback(call->stream, call->status, call->data);
    free(call);
}

// Unlike a host function, a callback is called after a kernel has failed too.
static cudaError_t perform_callback(const operation *work, agent *doer)
{
    cudaError_t status = ((callback_call *)work->host.userData)->status = reveal_device_results();
    call_in_stream(work, doer);
    return status;
}

static cudaError_t add_callback(callback_call call, cudaStream_t stream)
{
    operation work;
    cudaError_t status =
        THEN(check_given(call.callback),
             check_not_captured(&stream->captured, cudaErrorStreamCaptureUnsupported));
    if (status)
        return status;
    describe_host_function(&work, call_back, ts_copy(&call, sizeof call));
    return perform_in_turn(&work, stream->agent, perform_callback);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags)
{
    (void)flags;
    callback_call call = {callback, stream, .data = data};
    return CUDA_QUERY(THEN(check_stream(stream), add_callback(call, resolve_stream(stream))));
}
