#include "gateway/credentials.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <nlohmann/json.hpp>

#include "runtime/clock.hpp"

namespace sunbook {
namespace {

struct KeyName {
  GroupId group;
  SessionId session;
  std::array<u8, 10> key_start{};
};

}  // namespace

std::string api_key_of(GroupId group, SessionId session, const PublicKey& session_key) {
  KeyName name{.group = group, .session = session};
  std::copy_n(session_key.begin(), name.key_start.size(), name.key_start.begin());
  return to_hex(encode(name));
}

std::string api_secret_of(const Secret& session_secret) {
  return to_hex(derive("sunbook v1 api secret", {session_secret}));
}

Hash api_signature(std::string_view secret, std::string_view text) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, bytes_of(secret).data(), secret.size());
  crypto_auth_hmacsha256_update(&state, bytes_of(text).data(), text.size());
  Hash mac;
  crypto_auth_hmacsha256_final(&state, mac.data());
  return mac;
}

std::optional<std::pair<GroupId, SessionId>> session_of_key(std::string_view key) {
  return from_hex(key)
      .and_then([](const Bytes& bytes) { return decode<KeyName>(bytes); })
      .transform([](const KeyName& name) { return std::pair(name.group, name.session); });
}

ApiCredentials register_key(const Url& gateway, const SessionTicket& session, bool read_only,
                            Duration patience) {
  const HttpRequest request{.method = "POST",
                            .target = "/v1/keys",
                            .body = fmt::format("session={}&secret={}&readOnly={}", session.id.value,
                                                to_hex(session.secret), read_only)};
  for (const Time deadline = clock_now() + patience;; sleep_for(millis(20))) {
    const auto response = http_call(gateway, request, seconds(2));
    const auto body = response ? nlohmann::json::parse(response->body, nullptr, false) : nlohmann::json();
    if (body.contains("apiKey")) return {.key = body.at("apiKey"), .secret = api_secret_of(session.secret)};
    // The gateway may not have seen the session open yet.
    if (clock_now() >= deadline || (response && response->status == 400))
      throw Failure(fmt::format("{} did not take the key: {}", gateway.text(),
                                response ? response->body : response.error()));
  }
}

}  // namespace sunbook
