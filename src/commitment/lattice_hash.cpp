#include "commitment/lattice_hash.hpp"

namespace sunbook {
namespace {

LatticeHash::Lattice lattice_of(Parts element) {
  LatticeHash::Lattice lattice;
  expand(element, {reinterpret_cast<u8*>(lattice.data()), sizeof lattice});
  return lattice;
}

}  // namespace

void LatticeHash::add(Parts element) {
  const Lattice term = lattice_of(element);
  for (size_t i = 0; i < sum_.size(); ++i) sum_[i] = static_cast<u16>(sum_[i] + term[i]);
}

void LatticeHash::remove(Parts element) {
  const Lattice term = lattice_of(element);
  for (size_t i = 0; i < sum_.size(); ++i) sum_[i] = static_cast<u16>(sum_[i] - term[i]);
}

Hash LatticeHash::checksum() const { return hash({{reinterpret_cast<const u8*>(sum_.data()), sizeof sum_}}); }

}  // namespace sunbook
