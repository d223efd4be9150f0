cmake_minimum_required(VERSION 3.18)
project(tilestep VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")

option(TILESTEP_CUDA "Build the GPU back end if the CUDA toolkit is found" ON)
option(TILESTEP_TESTS "Build the tests" ON)
option(TILESTEP_WERROR "Treat warnings as errors" OFF)
option(TILESTEP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

add_compile_options(-Wall -Wextra -Wstrict-prototypes -Wno-missing-field-initializers -ffp-contract=off
                    $<$<C_COMPILER_ID:GNU>:-Wshadow=local>)
add_compile_definitions(_XOPEN_SOURCE=700 _DEFAULT_SOURCE _DARWIN_C_SOURCE
                        TILESTEP_VERSION="${PROJECT_VERSION}")
if(TILESTEP_WERROR)
  add_compile_options(-Werror)
endif()
if(TILESTEP_SANITIZE)
  add_compile_options(-g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(engine)
add_subdirectory(ui)
include(packaging/install.cmake)
if(TILESTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
