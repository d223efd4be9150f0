# It is loaded into other people's processes, so it never has a sanitizer.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(audit MODULE standin/audit/audit.c)
  target_compile_definitions(audit PRIVATE _GNU_SOURCE)
  target_include_directories(audit PRIVATE .)
  target_compile_options(audit PRIVATE -fno-sanitize=all)
  set_target_properties(audit PROPERTIES PREFIX tilestep- LINK_OPTIONS ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
endif()
