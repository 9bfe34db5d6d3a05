#pragma once

#include "cli/arguments.hpp"
#include "protocol/venue.hpp"

namespace sunbook {

// A node as it is typed: [HOME/]NAME[@GROUP]=FILE.pub. Both calls throw InputError.
struct NodeArgument {
  std::string home;
  NodeIdentity node;

  [[nodiscard]] NodeIdentity in(const Genesis& genesis) const;
};

NodeArgument node_argument(const std::string& text, Role role);
HomeId home_argument(const Genesis& genesis, const std::string& text);
NodeId node_named(const Venue& venue, const std::string& name);
// From a public key file or hex.
PublicKey signing_key_argument(std::string_view what, const std::string& text);

struct EnrolmentOptions {
  std::string node;
  std::string role = "voter";
  std::string peer;
  std::string second;
  std::string orders;
};

void add_enrolment_options(Arguments command, EnrolmentOptions& options);
// `group` is `max_groups` if none is given.
Enrolment enrolment_argument(const EnrolmentOptions& options, const Genesis& genesis, u64 group);

}  // namespace sunbook
