if(TILESTEP_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT TILESTEP_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "Building without the GPU back end, which needs the CUDA toolkit, 12 or later")
  target_sources(engine PRIVATE gpu/absent.c)
  return()
endif()

# The probe is compiled to PTX for the oldest GPUs that the toolkit serves, and embedded as text.
if(CUDAToolkit_VERSION_MAJOR LESS 13)
  set(probe_arch sm_70)
else()
  set(probe_arch sm_75)
endif()
set(probe_folder ${PROJECT_SOURCE_DIR}/kernels/probe)
file(GLOB probe_sources CONFIGURE_DEPENDS ${probe_folder}/*)
add_custom_command(
  OUTPUT probe_text.c
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ptx -rdc=true -arch=${probe_arch} -o probe.ptx
          -I ${PROJECT_SOURCE_DIR}/engine
          ${probe_folder}/probe.cu
  COMMAND ${CMAKE_COMMAND} -P ${probe_folder}/embed.cmake
  DEPENDS ${probe_sources} event/heap.h event/tensor_map.h
  COMMENT "Compiling the probe"
  VERBATIM)

file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.c)
list(FILTER gpu_sources EXCLUDE REGEX "/(absent|start_driver)\\.c$")
target_sources(engine PRIVATE ${gpu_sources} probe_text.c)
target_include_directories(engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels>)
target_compile_definitions(engine PUBLIC TILESTEP_HAS_GPU)
target_link_libraries(engine PRIVATE CUDA::cudart_static)

# Takes the place of start_runtime.c in a library that defines the CUDA runtime's names itself.
add_library(gpu_start_driver OBJECT gpu/start_driver.c)
target_include_directories(gpu_start_driver PRIVATE .)
target_include_directories(gpu_start_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
