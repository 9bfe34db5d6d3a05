// Copies and thin frames, in any order.
#include "support/copies.hpp"
#include "targets.hpp"

namespace sunbook::test {
namespace {

constexpr u8 is_frame = 1;

bool fuzz_copies(ByteView input) {
  CopyStore store(1, 8);
  bool restored = false;
  for (const Part& part : split_parts(input)) {
    if (!part.has(is_frame)) {
      store.add({part.bytes});
    } else if (const auto frame = decode<ThinFrame>(part.bytes)) {
      Bytes entries;
      std::vector<SessionId> lacking;
      const CopyStore::Outcome outcome = store.restore(*frame, entries, lacking);
      invariant(outcome != CopyStore::Outcome::lacking || !lacking.empty());
      invariant(outcome != CopyStore::Outcome::whole || entries.size() == frame->size);
      restored = restored || outcome == CopyStore::Outcome::whole;
    }
  }
  return restored;
}

std::vector<Bytes> copies_seeds() {
  DataTier tier;
  std::vector<Part> parts;
  for (u64 number = 1; number <= 6; ++number)
    parts.push_back({.bytes = tier.log({1}, number, number, number == 3 ? u8{} : copied)});
  for (Bytes& frame : tier.frames()) parts.push_back({.mode = is_frame, .bytes = std::move(frame)});
  return {join_parts(parts)};
}

}  // namespace

const FuzzTarget copies_target{"copies", fuzz_copies, copies_seeds};

}  // namespace sunbook::test
