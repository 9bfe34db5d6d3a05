#include "ethereum/rpc.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/case_conv.hpp>
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook::ethereum {

namespace {

constexpr Duration answer_timeout = seconds(20);
constexpr Duration first_pause = millis(50);
constexpr Duration longest_pause = seconds(4);

// Providers share no code for this. Infura's -32005 also means that a query is too large.
bool asks_to_slow_down(const Json& error, const std::string& message) {
  return error.value("code", Json()) == 429 ||
         mentions(message,
                  {"rate limit", "rate exceeded", "request limit", "rps limit", "too many requests"});
}

// Behind one address, a node may lack the block that another has just named.
bool lags(const std::string& message) {
  return mentions(message, {"header not found", "unknown block", "beyond current head"});
}

// For a terminal and a log.
std::string printable(std::string_view text) {
  std::string shown(text.substr(0, 300));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

std::string_view digits_in(const Json& value) {
  const auto* text = value.get_ptr<const std::string*>();
  if (text == nullptr || !text->starts_with("0x"))
    throw Failure("Ethereum's answer lacks a hexadecimal field");
  return std::string_view(*text).substr(2);
}

}  // namespace

std::optional<Provider> Provider::parse(std::string_view text) {
  const size_t scheme = text.find("://");
  const size_t end =
      std::min(text.find_first_of("/?", scheme == std::string_view::npos ? 0 : scheme + 3), text.size());
  const std::string_view rest = text.substr(end);
  const auto url = Url::parse(text.substr(0, end));
  if (!url || url->host.contains('@') || printable(rest) != rest || rest.contains(' ')) return std::nullopt;
  return Provider{.url = *url, .target = fmt::format("{}{}", rest.starts_with('/') ? "" : "/", rest)};
}

bool mentions(std::string_view message, std::initializer_list<std::string_view> phrases) {
  const std::string words = boost::to_lower_copy(std::string(message));
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return words.contains(phrase); });
}

std::string hex_of(ByteView data) { return "0x" + to_hex(data); }
std::string quantity(u128 value) { return fmt::format("{:#x}", value); }

Bytes data_in(const Json& value) {
  auto data = from_hex(digits_in(value));
  if (!data) throw Failure("Ethereum's answer has malformed data");
  return std::move(*data);
}

u128 quantity_in(const Json& value) {
  const std::string_view digits = digits_in(value);
  u128 number = 0;
  const auto [end, fault] = std::from_chars(digits.begin(), digits.end(), number, 16);
  if (fault != std::errc{} || end != digits.end()) throw Failure("Ethereum's answer has a malformed number");
  return number;
}

u64 number_in(const Json& value) { return AbiView(word_of(quantity_in(value))).number(0); }

// The error says why it is worth asking again.
std::expected<Json, std::string> Rpc::ask(Provider& provider, std::string_view method,
                                          const Json& parameters) const {
  if (!provider.is_checked && method != "eth_chainId") {
    const auto id = ask(provider, "eth_chainId", Json::array());
    if (!id) return id;
    if (number_in(*id) != chain_id_)
      throw Refusal(fmt::format("{} serves the Ethereum chain {}, but the bridge's l1-chain-id is {}",
                                provider.url.text(), number_in(*id), chain_id_));
    provider.is_checked = true;
  }
  const Json request{{"jsonrpc", "2.0"}, {"id", 1}, {"method", method}, {"params", parameters}};
  const auto response =
      http_call(provider.url, {.method = "POST", .target = provider.target, .body = request.dump()},
                answer_timeout, "Content-Type: application/json\r\n");
  if (!response) return std::unexpected(response.error());
  Json answer = Json::parse(response->body, nullptr, false);
  if (response->status == 200 && answer.contains("result")) return std::move(answer.at("result"));

  const Json error =
      answer.contains("error") && answer.at("error").is_object() ? answer.at("error") : Json::object();
  const std::string message = error.value("message", Json()).is_string()
                                  ? printable(error.at("message").get<std::string>())
                                  : fmt::format("HTTP status {}", response->status);
  // Older Nethermind says so only in the data, as "Reverted 0x...".
  const std::string data = error.value("data", Json()).is_string() ? error.at("data").get<std::string>() : "";
  if (error.value("code", Json()) == 3 || mentions(message, {"revert"}) || mentions(data, {"revert"})) {
    const size_t prefix = data.find("0x");
    throw Reverted(message,
                   from_hex(data.substr(prefix == std::string::npos ? 0 : prefix + 2)).value_or(Bytes{}));
  }
  if (response->status == 429 || asks_to_slow_down(error, message) || lags(message) ||
      (error.empty() && (response->status >= 500 || response->status == 200)))
    return std::unexpected(message);
  throw Refusal(fmt::format("{} refuses {}: {}", provider.url.text(), method, message));
}

Json Rpc::call(std::string_view method, const Json& parameters) {
  const Time deadline = clock_now() + patience_;
  for (Duration pause = first_pause;; pause = std::min(pause * 2, longest_pause)) {
    try {
      auto answer = ask(providers_.front(), method, parameters);
      if (answer) return std::move(*answer);
      if (clock_now() + pause >= deadline || stop_requested())
        throw Failure(fmt::format("no answer from {}: {}", providers_.front().url.text(), answer.error()));
    } catch (const Reverted&) {
      throw;
    } catch (const Failure&) {
      try_another();
      throw;
    }
    try_another();
    sleep_for(pause);
  }
}

Bytes Rpc::read(const Call& call, const std::string& block) {
  return data_in(this->call("eth_call", {{{"to", hex_of(call.to)}, {"data", hex_of(call.data)}}, block}));
}

Rpc::Block Rpc::block(const std::string& tag) {
  const Json found = call("eth_getBlockByNumber", Json::array({tag, false}));
  if (!found.is_object()) throw Failure(fmt::format("Ethereum has no {} block yet", tag));
  return {.number = number_in(found.at("number")),
          .time = number_in(found.at("timestamp")),
          .base_fee = quantity_in(found.at("baseFeePerGas"))};
}

}  // namespace sunbook::ethereum
