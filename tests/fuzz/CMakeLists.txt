add_library(fuzz_targets STATIC chain.cpp chain_targets.cpp client_targets.cpp copies_target.cpp file_targets.cpp link_target.cpp
            log_targets.cpp node_target.cpp proof_target.cpp reassignment_target.cpp recording.cpp
            sumeragi_target.cpp targets.cpp world.cpp)
target_link_libraries(fuzz_targets PUBLIC test_support sunbook_script sunbook_sim)

sunbook_unite(fuzz_targets)
target_precompile_headers(fuzz_targets REUSE_FROM source_headers)

add_executable(test_fuzz mutation_test.cpp)
target_link_libraries(test_fuzz PRIVATE fuzz_targets GTest::gtest_main)
gtest_discover_tests(test_fuzz DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# Compiled in every build, so that it cannot fall behind, but linked only where libFuzzer is.
add_library(fuzz_entry OBJECT libfuzzer.cpp)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(SUNBOOK_FUZZ)
  add_executable(sunbook_fuzz)
  target_link_libraries(sunbook_fuzz PRIVATE fuzz_entry)
  target_link_options(sunbook_fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(sunbook_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
