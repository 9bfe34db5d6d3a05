#pragma once

#include "core/bytes.hpp"

namespace sunbook::test {

struct FuzzTarget {
  std::string_view name;
  // Aborts if a rule is broken. Returns whether the input had an effect, as every seed must.
  bool (*run)(ByteView input);
  std::vector<Bytes> (*seeds)();
};

extern const FuzzTarget packet_target, response_target, transaction_target;
extern const FuzzTarget entries_target, commit_target, certificate_target, snapshot_target;
extern const FuzzTarget link_target, node_target, reassignment_target, copies_target;
extern const FuzzTarget segment_target, journal_target, script_target;
extern const FuzzTarget ledger_target, inquiry_target, ledger_snapshot_target, proof_target;
extern const FuzzTarget sumeragi_target, filing_target;

std::span<const FuzzTarget* const> fuzz_targets();

// For targets that take a series of inputs. Each target gives the mode's bits its own meanings.
struct Part {
  u8 mode{};
  Bytes bytes;

  [[nodiscard]] bool has(u8 bit) const { return (mode & bit) != 0; }
};

// Any bytes are a series. Each part has a buffer of its own, so that a sanitizer sees a read past its end.
std::vector<Part> split_parts(ByteView input);
Bytes join_parts(const std::vector<Part>& parts);

}  // namespace sunbook::test
