// For the few files that need Asio itself, whose headers are slow to compile.
#pragma once

#include <boost/asio/io_context.hpp>
#include <set>
#include <vector>

#include "core/interface.hpp"
#include "runtime/loop.hpp"

namespace sunbook {

// A link, as its loop sees it.
class Tenant : public Interface {
 public:
  virtual void release_output() = 0;
  virtual void check_deadline(Time now) = 0;
  // The loop is going away.
  virtual void forget_reader() = 0;
};

struct Loop::Inside {
  size_t buffered = 0;  // bytes that all links have yet to send
  boost::asio::io_context context{1};
  std::set<std::shared_ptr<Tenant>> links;
  std::vector<std::shared_ptr<Tenant>> holding;
};

}  // namespace sunbook
