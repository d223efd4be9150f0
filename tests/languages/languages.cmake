# A sanitized library cannot be loaded into a Python that is not.
if(TILESTEP_SANITIZE)
  set_tests_properties(languages/triton languages/numba languages/cupy PROPERTIES DISABLED TRUE)
endif()
