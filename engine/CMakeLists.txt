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
