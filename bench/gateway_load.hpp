// Orders through a gateway, as fast as they become final. One key sells and the other buys at one price, so
// nearly every order trades.
#pragma once

#include "devnet/devnet.hpp"
#include "devnet/latency.hpp"

namespace sunbook::bench {

// Of the clients' orders. Trading libraries draw them, and FIX engines mostly count.
enum class Ids : u8 { random, counted };

struct Served {
  u64 orders = 0;
  Latency latency;  // from each request to its final answer
};

// Each keeps that many orders in flight, and throws Failure if one is refused.
Served load_rest(const Devnet& devnet, u32 connections, u32 pipeline, Duration span);
Served load_fix(const Devnet& devnet, u32 in_flight, Ids ids, Duration span);

// With a timestamp and a signature.
std::string signed_query(const ApiCredentials& key, std::string_view query);

}  // namespace sunbook::bench
