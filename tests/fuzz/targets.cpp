#include "targets.hpp"

#include "core/codec.hpp"

namespace sunbook::test {

std::span<const FuzzTarget* const> fuzz_targets() {
  static constexpr std::array all{
      &packet_target,      &response_target,        &transaction_target,  &entries_target,  &commit_target,
      &certificate_target, &snapshot_target,        &link_target,         &node_target,     &segment_target,
      &journal_target,     &script_target,          &reassignment_target, &copies_target,   &ledger_target,
      &inquiry_target,     &ledger_snapshot_target, &proof_target,        &sumeragi_target, &filing_target};
  return all;
}

std::vector<Part> split_parts(ByteView input) {
  std::vector<Part> parts;
  for (Reader reader(input); !reader.rest().empty();) {
    const auto mode = reader.read<u8>();
    const size_t size = reader.read<u16>();
    const ByteView bytes = reader.take(std::min(size, reader.rest().size()));
    parts.push_back({.mode = mode, .bytes = {bytes.begin(), bytes.end()}});
  }
  return parts;
}

Bytes join_parts(const std::vector<Part>& parts) {
  Bytes input;
  for (const Part& part : parts) {
    append(input, part.mode);
    append(input, static_cast<u16>(part.bytes.size()));
    input.insert(input.end(), part.bytes.begin(), part.bytes.end());
  }
  return input;
}

}  // namespace sunbook::test
