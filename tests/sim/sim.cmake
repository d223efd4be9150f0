# test_opcodes.py runs its kernel with this.
add_executable(sim_run_forms ${CMAKE_CURRENT_LIST_DIR}/run_forms.c)
target_link_libraries(sim_run_forms PRIVATE test_support)
