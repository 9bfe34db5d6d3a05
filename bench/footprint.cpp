#include "footprint.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

namespace sunbook::bench {

namespace fs = std::filesystem;

Footprint footprint_of(const Devnet& devnet) {
  u64 pages = 0;
  u64 stored = 0;
  for (const NodeConfig& node : devnet.layout().configs()) {
    u64 mapped = 0;
    u64 resident = 0;
    std::ifstream(fmt::format("/proc/{}/statm", devnet.pid(node.self))) >> mapped >> resident;
    pages += resident;
    std::error_code removed;
    for (const fs::directory_entry& file : fs::directory_iterator(node.data)) {
      const u64 size = file.file_size(removed);
      stored += removed ? 0 : size;
    }
  }
  return {.memory_mb = pages * static_cast<u64>(getpagesize()) >> 20U, .disk_mb = stored >> 20U};
}

}  // namespace sunbook::bench
