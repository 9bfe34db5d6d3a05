#pragma once

#include "crypto/hash.hpp"
#include "crypto/wide_hash.hpp"

namespace sunbook {

// A hash of a set that is kept up to date by adding and removing single elements, in any order.
class LatticeHash {
 public:
  using Lattice = std::array<u16, 1024>;

  void add(ByteView element) { sum_.add(element, false); }
  void remove(ByteView element) { sum_.add(element, true); }
  void join(const LatticeHash& other);
  [[nodiscard]] Lattice lattice() const { return sum_.numbers(); }
  [[nodiscard]] Hash checksum() const;

 private:
  WideSum sum_;
};

}  // namespace sunbook
