# Parsing the libraries' headers is a third of the build, so it is done once.
set(library_headers <algorithm> <array> <atomic> <deque> <expected> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <ranges> <set> <span> <string> <variant> <vector> <fmt/format.h> <boost/pfr/core.hpp>
    <boost/describe/enum.hpp> <boost/container/static_vector.hpp> <boost/circular_buffer.hpp>
    <boost/unordered/unordered_flat_map.hpp> <nlohmann/json.hpp>)

# The headers that follow are those of the library.
function(sunbook_precompile name library)
  set(empty ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(${name} OBJECT ${empty})
  target_link_libraries(${name} PRIVATE fmt::fmt ${library})
  target_include_directories(${name} SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
  target_precompile_headers(${name} PRIVATE ${library_headers} ${ARGN})
  # The result differs from run to run and names its own path, so the compiler cache neither keeps nor hashes it. It
  # reads this list instead, which with the locked toolchain and the flags says all that matters.
  set_target_properties(${name} PROPERTIES CXX_COMPILER_LAUNCHER "")
  foreach(extension gch pch)
    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/cmake_pch.hxx.${extension}.sum
         CONTENT "${library_headers} ${ARGN}")
  endforeach()
endfunction()
