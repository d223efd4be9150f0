# The stand-in runtime ships as source, beside the engine as a shared library. tilestep compiles it
# with the user's toolkit when it first builds a whole program; see toolchain/link.c.
set(runtime_folder ${PROJECT_BINARY_DIR}/runtime)

file(GLOB runtime_sources CONFIGURE_DEPENDS standin/*.c)
file(GLOB engine_headers CONFIGURE_DEPENDS */*.h)
add_custom_command(
  OUTPUT runtime.copied
  COMMAND ${CMAKE_COMMAND} -DENGINE=${CMAKE_CURRENT_SOURCE_DIR} -DTO=${runtime_folder}
          -P ${CMAKE_CURRENT_LIST_DIR}/ship/copy_sources.cmake
  COMMAND ${CMAKE_COMMAND} -E touch runtime.copied
  DEPENDS standin/sampler.cu standin/device_runtime.cu ${runtime_sources} ${engine_headers}
  VERBATIM)

# It starts CUDA through the driver, since the stand-in takes the runtime's names.
add_library(runtime_engine SHARED EXCLUDE_FROM_ALL
            "$<FILTER:$<TARGET_OBJECTS:engine>,EXCLUDE,/start_runtime>"
            ${CMAKE_CURRENT_BINARY_DIR}/runtime.copied)
add_dependencies(runtime_engine engine)
target_link_libraries(runtime_engine PRIVATE PkgConfig::ENGINE_LIBRARIES Threads::Threads m
                      ${CMAKE_DL_LIBS})
if(TARGET gpu_start_driver)
  target_sources(runtime_engine PRIVATE $<TARGET_OBJECTS:gpu_start_driver>)
endif()
set_target_properties(runtime_engine PROPERTIES OUTPUT_NAME tilestep NO_SONAME ON LINKER_LANGUAGE C
                      LIBRARY_OUTPUT_DIRECTORY ${runtime_folder})
if(TILESTEP_SANITIZE)
  set_source_files_properties(toolchain/link.c PROPERTIES COMPILE_DEFINITIONS TILESTEP_SANITIZED)
endif()

# Compiling it here too holds it to the project's warnings and lets clang-tidy see it.
find_package(CUDAToolkit QUIET)
if(TILESTEP_CUDA AND CUDAToolkit_FOUND)
  add_library(runtime_checked OBJECT ${runtime_sources})
  target_compile_definitions(runtime_checked PRIVATE _GNU_SOURCE)
  target_include_directories(runtime_checked PRIVATE .)
  target_include_directories(runtime_checked SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
