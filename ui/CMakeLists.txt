pkg_check_modules(TERMINAL_LIBRARIES REQUIRED IMPORTED_TARGET ncursesw termkey)
# ncursesw asks for an older _XOPEN_SOURCE than the project's.
set_target_properties(PkgConfig::TERMINAL_LIBRARIES PROPERTIES INTERFACE_COMPILE_OPTIONS "")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/ui/main\\.c$")

add_library(ui STATIC ${sources})
target_include_directories(ui PUBLIC .)
target_link_libraries(ui PUBLIC engine PkgConfig::TERMINAL_LIBRARIES)

add_executable(tilestep main.c)
set_target_properties(tilestep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tilestep PRIVATE ui)

file(GLOB parts CONFIGURE_DEPENDS *.cmake */*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
