include(GoogleTest)

# One program for each folder of tests, so that a change rebuilds and relinks little.
function(sunbook_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  target_include_directories(test_${folder} PRIVATE .)
  target_link_libraries(test_${folder} PRIVATE GTest::gtest_main ${ARGN})
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

sunbook_tests(engine sunbook_engine sunbook_reference)
