# test_matrices.py runs its kernels with this.
add_executable(tensor_run_kernels ${CMAKE_CURRENT_LIST_DIR}/run_kernels.c)
target_link_libraries(tensor_run_kernels PRIVATE test_support)
