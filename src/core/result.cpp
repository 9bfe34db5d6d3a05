#include "core/result.hpp"

#include <fmt/base.h>

#include <cstdlib>

namespace sunbook {

void broken_invariant(std::source_location where) {
  fmt::println(stderr, "sunbook: broken invariant at {}:{}", where.file_name(), where.line());
  std::abort();
}

}  // namespace sunbook
