#include "commitment/lattice_hash.hpp"
#include <algorithm>
#include <bit>

namespace sunbook {

Hash LatticeHash::checksum() const {
  const Lattice numbers = lattice();
  return hash({{reinterpret_cast<const u8*>(numbers.data()), sizeof numbers}});
}

void LatticeHash::join(const LatticeHash& other) {
  auto numbers = std::bit_cast<Lattice>(sum_);
  std::ranges::transform(numbers, std::bit_cast<Lattice>(other.sum_), numbers.begin(), std::plus<u16>{});
  sum_ = std::bit_cast<WideSum>(numbers);
}

}  // namespace sunbook
