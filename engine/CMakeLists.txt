pkg_check_modules(ENGINE_LIBRARIES REQUIRED IMPORTED_TARGET libzstd libxxhash jansson yaml-0.1
                  libdw libelf zlib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/engine/(gpu|standin)/")

add_library(engine STATIC ${sources})
set_target_properties(engine PROPERTIES OUTPUT_NAME tilestep)
target_include_directories(engine PUBLIC .)
target_link_libraries(engine PUBLIC PkgConfig::ENGINE_LIBRARIES Threads::Threads m)

file(GLOB parts CONFIGURE_DEPENDS *.cmake */*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

# Reading PTX is mostly comparing opcodes with short literals.
set(ptx_sources ${sources})
list(FILTER ptx_sources INCLUDE REGEX "/engine/ptx/")
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(${ptx_sources} PROPERTIES
                              COMPILE_OPTIONS --param=builtin-string-cmp-inline-length=9)
endif()
