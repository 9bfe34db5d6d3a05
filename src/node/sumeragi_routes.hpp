#pragma once

#include "node/node.hpp"

namespace sunbook {

// For /v1/configuration and all under /v1/sumeragi/. May be called from any thread.
void serve_sumeragi(Node& node, HttpRequest request, HttpReply reply);

}  // namespace sunbook
