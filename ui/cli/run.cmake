# Whole programs load the engine as a shared library.
if(TARGET tilestep)
  add_dependencies(tilestep runtime_engine)
endif()
if(TARGET audit)
  add_dependencies(tilestep audit)
endif()
