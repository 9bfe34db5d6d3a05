// Keys and venues for tests.
#pragma once

#include "sim/keys.hpp"

namespace sunbook::test {

using sim::cheap_signatures;
using sim::key_of;
using sim::keys_of;
using sim::start_time;

// A venue without nodes, which is all that an engine needs.
inline Venue make_venue(const Limits& limits, const SignatureScheme& scheme = cheap_signatures()) {
  return Venue({.name = *Name::from("test"),
                .time = start_time,
                .admin_key = key_of(admin, scheme).public_key,
                .limits = limits},
               scheme);
}

}  // namespace sunbook::test
