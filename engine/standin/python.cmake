# The hooks for Python's GPU languages, beside the stand-in.
file(GLOB_RECURSE python_hooks CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}
     ${CMAKE_CURRENT_LIST_DIR}/python/*.py)
foreach(hook IN LISTS python_hooks)
  set(copy ${PROJECT_BINARY_DIR}/runtime/${hook})
  add_custom_command(OUTPUT ${copy} DEPENDS standin/${hook} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_LIST_DIR}/${hook} ${copy})
  list(APPEND python_copies ${copy})
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(extensions MODULE standin/extensions/launches.c ${python_copies})
  target_compile_definitions(extensions PRIVATE _GNU_SOURCE)
  target_compile_options(extensions PRIVATE -fno-sanitize=all)
  target_link_libraries(extensions PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(extensions PROPERTIES PREFIX tilestep- LINK_OPTIONS ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
  add_dependencies(audit extensions)
endif()
