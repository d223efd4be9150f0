# What `cmake --install` and `cpack` ship. tilestep looks for its files in ../share/tilestep.
set(data share/tilestep)
install(TARGETS tilestep DESTINATION bin)
install(DIRECTORY scenarios kernels DESTINATION ${data} PATTERN probe EXCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/runtime DESTINATION ${data} PATTERN libtilestep.* EXCLUDE)
install(FILES $<TARGET_FILE:runtime_engine> DESTINATION ${data}/runtime)
install(FILES README.md LICENSE DESTINATION share/doc/tilestep)
install(DIRECTORY docs DESTINATION share/doc/tilestep)
install(FILES packaging/tilestep.bash DESTINATION share/bash-completion/completions RENAME tilestep)
install(FILES packaging/tilestep.zsh DESTINATION share/zsh/site-functions RENAME _tilestep)

# The man page is made from --help, so the two cannot disagree.
install(CODE "
  set(program [[$<TARGET_FILE:tilestep>]])
  set(page [[${PROJECT_BINARY_DIR}/tilestep.1]])
  set(version ${PROJECT_VERSION})
  include([[${CMAKE_CURRENT_LIST_DIR}/man_page.cmake]])")
install(FILES ${PROJECT_BINARY_DIR}/tilestep.1 DESTINATION share/man/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tilestep authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "step through CUDA kernels in the terminal")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "tilestep runs a kernel on the GPU or on its simulator, and shows its threads,
memory and printf order at any moment. It finds races and replays lessons.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, python3-pip, libopenblas0 | libblas.so.3")
set(CPACK_STRIP_FILES ON)
include(CPack)
