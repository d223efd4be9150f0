pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# A test that lacks a GPU or nvcc says so and exits with this status.
set(skipped 77)
set(TILESTEP_CACHE ${PROJECT_BINARY_DIR}/cache CACHE PATH "Where tests keep what nvcc makes")
set(environment TILESTEP=${PROJECT_BINARY_DIR}/tilestep XDG_CACHE_HOME=${TILESTEP_CACHE}
                PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support PYTHONDONTWRITEBYTECODE=1)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC ui engine PkgConfig::CMOCKA)

# Each FOLDER/test_NAME.c or .py is the test FOLDER/NAME.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c */test_*.py)
foreach(file IN LISTS tests)
  string(REGEX REPLACE "/test_(.*)\\..*" "/\\1" name ${file})
  if(file MATCHES "\\.c$")
    string(REPLACE "/" "_" program ${name})
    add_executable(${program} ${file})
    target_link_libraries(${program} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${program})
  else()
    add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${skipped} TIMEOUT 2400
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} ENVIRONMENT "${environment}")
  # These compare screens, so they open the lessons' recordings even where a GPU could run them.
  if(name MATCHES "^(explorer/actions|present/)")
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT CUDA_VISIBLE_DEVICES=)
  endif()
endforeach()

file(GLOB parts CONFIGURE_DEPENDS *.cmake */*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
