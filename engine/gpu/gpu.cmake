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
file(GLOB_RECURSE probe_sources CONFIGURE_DEPENDS ${probe_folder}/*)
foreach(source probe.cu filter/filter.cu)
  get_filename_component(name ${source} NAME_WE)
  add_custom_command(
    OUTPUT ${name}_text.c
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ptx -rdc=true -arch=${probe_arch} -o ${name}.ptx
            -I ${PROJECT_SOURCE_DIR}/engine ${probe_folder}/${source}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -P ${probe_folder}/embed.cmake
    DEPENDS ${probe_sources} event/filter_cell.h event/heap.h event/shuffle.h event/tensor_map.h
    COMMENT "Compiling the ${name}"
    VERBATIM)
endforeach()

file(GLOB_RECURSE gpu_sources CONFIGURE_DEPENDS gpu/*.c)
list(FILTER gpu_sources EXCLUDE REGEX "/(absent|start_driver)\\.c$")
target_sources(engine PRIVATE ${gpu_sources} probe_text.c filter_text.c)
target_include_directories(engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels>)
target_compile_definitions(engine PUBLIC TILESTEP_HAS_GPU)
target_link_libraries(engine PRIVATE CUDA::cudart_static)

# Takes the place of start_runtime.c in a library that defines the CUDA runtime's names itself.
add_library(gpu_start_driver OBJECT gpu/start_driver.c)
target_include_directories(gpu_start_driver PRIVATE .)
target_include_directories(gpu_start_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
