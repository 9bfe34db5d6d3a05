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
sunbook_library(src/crypto sunbook_core hwy::hwy ${SODIUM_LIBRARY} ${BLAKE3_LIBRARY})
sunbook_library(src/protocol sunbook_crypto)
sunbook_library(src/commitment sunbook_protocol)
sunbook_library(src/book sunbook_protocol)
sunbook_library(src/engine sunbook_book sunbook_commitment)

enable_testing()
add_subdirectory(tests)
