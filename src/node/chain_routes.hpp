// The HTTP routes that only a chain has.
#pragma once

#include "node/answers.hpp"
#include "node/node.hpp"

namespace sunbook {

// On the state part's thread. False, with no reply, if the request is for no such route.
bool serve_chain(Node& node, const HttpRequest& request, const HttpReply& reply, Time now);

// These are on that thread too.
HttpResponse post_items(Node& node, ByteView body, Time now);
HttpResponse get_item(const chain::State& state, std::string_view id);
void serve_item_proof(Node& node, std::string_view id, const HttpReply& reply);

// From any thread, for a target under /v1/log.
void serve_log(Node& node, std::string target, HttpReply reply);

}  // namespace sunbook
