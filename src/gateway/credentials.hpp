// An API key is a session of the venue that the gateway holds for its owner. Closing the session revokes it.
#pragma once

#include "sdk/connection.hpp"

namespace sunbook {

struct ApiCredentials {
  std::string key;
  std::string secret;
};

// From public data, so that an owner can list them.
std::string api_key_of(GroupId group, SessionId session, const PublicKey& session_key);
std::string api_secret_of(const Secret& session_secret);
Hash api_signature(std::string_view secret, std::string_view text);
// Nothing if the text is no API key.
std::optional<std::pair<GroupId, SessionId>> session_of_key(std::string_view key);

// Hands an open session to a gateway. Doing it again changes only `read_only`. Throws Failure.
ApiCredentials register_key(const Url& gateway, const SessionTicket& session, bool read_only,
                            Duration patience);

}  // namespace sunbook
