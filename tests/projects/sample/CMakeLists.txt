cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 80-real)
project(sample LANGUAGES CXX CUDA)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)

add_library(device STATIC src/device.cu src/offset.cu)
add_executable(app src/app.cu)
target_link_libraries(app device dl)
add_library(plugin MODULE src/plugin.cu)

enable_testing()
add_test(NAME right COMMAND app right)
set_tests_properties(right PROPERTIES PASS_REGULAR_EXPRESSION "first 227")
add_test(NAME plugin COMMAND app plugin $<TARGET_FILE:plugin>)
