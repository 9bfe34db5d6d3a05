#pragma once

#include <exception>
#include <string>

#include "protocol/message.hpp"

namespace sunbook {

// A refusal, with the Binance dialect's code. Clients go by some of the texts too, so those are that
// dialect's.
struct ApiError : std::exception {
  ApiError(int its_code, std::string its_text, u32 its_status = 400)
      : code(its_code), text(std::move(its_text)), status(its_status) {}
  [[nodiscard]] const char* what() const noexcept override { return text.c_str(); }

  static constexpr int outcome_unknown_code = -1007;

  // For a message that the venue has rejected.
  static ApiError of(Reason reason, MessageKind kind);
  static ApiError outcome_unknown();
  static ApiError duplicate() { return {-2010, "Duplicate order sent."}; }
  static ApiError unknown_order() { return {-2011, "Unknown order sent."}; }
  static ApiError unknown_symbol() { return {-1121, "Invalid symbol."}; }
  static ApiError unknown_key() { return {-2015, "Invalid API-key, IP, or permissions for action.", 401}; }
  static ApiError too_many_requests() { return {-1003, "Too many requests. Please try again later.", 429}; }
  static ApiError catching_up() {
    return {-1001, "The gateway is not level with the venue. Nothing was sent.", 503};
  }

  int code;
  std::string text;
  u32 status;
  std::string data;  // JSON, or empty
};

}  // namespace sunbook
