// SUNBOOK_FUZZ_TARGET chooses the target; without it the program lists them. If SUNBOOK_FUZZ_CORPUS names a
// directory, the target's seeds are written there first.
#include <iostream>

#include "support/files.hpp"
#include "targets.hpp"

namespace {

const sunbook::test::FuzzTarget* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  using namespace sunbook::test;
  const char* name = std::getenv("SUNBOOK_FUZZ_TARGET");
  for (const FuzzTarget* target : fuzz_targets()) {
    if (name != nullptr && target->name == name) chosen = target;
  }
  if (chosen == nullptr) {
    for (const FuzzTarget* target : fuzz_targets()) std::cout << target->name << '\n';
    std::exit(name == nullptr ? 0 : 2);
  }
  if (const char* corpus = std::getenv("SUNBOOK_FUZZ_CORPUS")) {
    int number = 0;
    for (const sunbook::Bytes& seed : chosen->seeds()) {
      write_file(std::filesystem::path(corpus) / ("seed-" + std::to_string(++number)),
                 sunbook::text_of(seed));
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const sunbook::u8* data, size_t size) {
  chosen->run({data, size});
  return 0;
}
