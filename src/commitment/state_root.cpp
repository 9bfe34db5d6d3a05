#include "commitment/state_root.hpp"

namespace sunbook {
namespace {

constexpr std::string_view row_prefix = "sunbook v1 row";
using RowBuffer = std::array<u8, row_prefix.size() + sizeof(Row)>;

ByteView encode_row(RowBuffer& buffer, const Row& row) {
  return {buffer.data(), encode_at(std::ranges::copy(bytes_of(row_prefix), buffer.data()).out, row)};
}

}  // namespace

void RowSet::add(const Row& row) {
  RowBuffer buffer;
  lattice_.add(encode_row(buffer, row));
}

void RowSet::remove(const Row& row) {
  RowBuffer buffer;
  lattice_.remove(encode_row(buffer, row));
}

Hash RowSet::root() const { return derive("sunbook v1 state root", {lattice_.checksum()}); }

Hash venue_root(const Hash& directory, const std::vector<Hash>& groups) {
  return derive("sunbook v1 venue root", {directory, encode(groups)});
}

RowSet StateRoot::rows_of_parts() const {
  RowSet all;
  for (const StateRoot& part : parts_) all.join(part.rows_);
  return all;
}

Hash StateRoot::root() const {
  RowSet all = rows_of_parts();
  all.join(rows_);
  return all.root();
}

}  // namespace sunbook
