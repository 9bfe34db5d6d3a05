cmake_minimum_required(VERSION 3.29)
project(sunbook VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(SUNBOOK_FUZZ "Build the libFuzzer program" OFF)

include(cmake/dependencies.cmake)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Werror -Wno-missing-field-initializers)

# One static library for each folder, from all of its sources.
function(sunbook_library folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(sunbook_${name} STATIC ${sources})
  target_link_libraries(sunbook_${name} PUBLIC ${ARGN})
endfunction()

sunbook_library(src/core fmt::fmt)
target_include_directories(sunbook_core PUBLIC src)
target_include_directories(sunbook_core SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})
# With Clang, Boost.PFR would use a C++26 extension on which clang-tidy 22 crashes.
target_compile_definitions(sunbook_core PUBLIC BOOST_PFR_USE_CPP26=0)
sunbook_library(src/crypto sunbook_core hwy::hwy ${SODIUM_LIBRARY} ${BLAKE3_LIBRARY})
sunbook_library(src/protocol sunbook_crypto)
sunbook_library(src/commitment sunbook_protocol)
sunbook_library(src/book sunbook_protocol)
sunbook_library(src/engine sunbook_book sunbook_commitment)
sunbook_library(src/reference sunbook_protocol)
sunbook_library(src/script sunbook_engine)
sunbook_library(src/storage sunbook_protocol)
sunbook_library(src/consensus sunbook_protocol)
sunbook_library(src/replication sunbook_engine sunbook_consensus)
sunbook_library(src/client sunbook_protocol)
sunbook_library(src/node sunbook_replication sunbook_storage nlohmann_json::nlohmann_json
                prometheus-cpp::core spdlog::spdlog tomlplusplus::tomlplusplus)
sunbook_library(src/runtime sunbook_node Threads::Threads)
sunbook_library(src/sdk sunbook_client sunbook_runtime)
sunbook_library(src/devnet sunbook_sdk sunbook_script hdr_histogram::hdr_histogram)
sunbook_library(bench sunbook_devnet)
target_include_directories(sunbook_bench PUBLIC bench)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(sunbook ${cli_sources})
target_link_libraries(sunbook PRIVATE sunbook_bench CLI11::CLI11)
set_source_files_properties(src/cli/arguments.cpp PROPERTIES COMPILE_DEFINITIONS SUNBOOK_VERSION="${PROJECT_VERSION}")

add_executable(example_trade examples/trade.cpp)
target_link_libraries(example_trade PRIVATE sunbook_devnet)

enable_testing()
add_subdirectory(tests)
