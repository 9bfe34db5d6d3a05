#include "commitment/lattice_hash.hpp"

namespace sunbook {

Hash LatticeHash::checksum() const {
  const Lattice numbers = lattice();
  return hash({{reinterpret_cast<const u8*>(numbers.data()), sizeof numbers}});
}

}  // namespace sunbook
