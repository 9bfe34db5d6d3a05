#pragma once

#include "crypto/hash.hpp"

namespace sunbook {

// A hash of a set that is kept up to date by adding and removing single elements, in any order.
class LatticeHash {
 public:
  using Lattice = std::array<u16, 1024>;

  void add(Parts element);
  void remove(Parts element);
  [[nodiscard]] const Lattice& lattice() const { return sum_; }
  [[nodiscard]] Hash checksum() const;

 private:
  Lattice sum_{};
};

}  // namespace sunbook
