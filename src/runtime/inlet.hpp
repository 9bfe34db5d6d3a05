#pragma once

#include "core/datagram.hpp"

namespace sunbook {

// Where a thread gets its datagrams.
class Inlet : public Interface {
 public:
  // Never waits. The datagrams last until the next call.
  virtual std::span<const Datagram> receive() = 0;
  // Whether that call left nothing waiting.
  [[nodiscard]] virtual bool drained() const = 0;
  // Readable when there is something to receive.
  [[nodiscard]] virtual int fd() const = 0;
};

}  // namespace sunbook
