# The libFuzzer targets. tests/fuzz/run builds and runs them.
option(TILESTEP_FUZZ "Build the fuzzers; needs clang and TILESTEP_SANITIZE" OFF)
if(NOT TILESTEP_FUZZ)
  return()
endif()

target_compile_options(engine PRIVATE -fsanitize=fuzzer-no-link)
add_library(fuzz_sample STATIC ${CMAKE_CURRENT_LIST_DIR}/sample.c support/exercise.c
            support/loose_recording.c)
target_include_directories(fuzz_sample PUBLIC support)
target_link_libraries(fuzz_sample PUBLIC engine)

add_executable(fuzz_seeds ${CMAKE_CURRENT_LIST_DIR}/seeds.c)
target_link_libraries(fuzz_seeds PRIVATE fuzz_sample -fsanitize=fuzzer-no-link)

foreach(name ptx dwarf recording printf simulator)
  add_executable(fuzz_${name} ${CMAKE_CURRENT_LIST_DIR}/fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_sample -fsanitize=fuzzer)
endforeach()
