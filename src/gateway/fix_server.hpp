#pragma once

#include "gateway/api.hpp"
#include "runtime/link.hpp"

namespace sunbook {

// Authenticates FIX connections, and keeps a session for each key that has ever logged on.
class FixServer : public Interface {
 public:
  static std::unique_ptr<FixServer> make(Services& services);

  virtual void greet(const LinkPtr& link, bool admitted) = 0;
  // At the end of each turn, before the desk's store is synced.
  virtual void save() = 0;
};

}  // namespace sunbook
