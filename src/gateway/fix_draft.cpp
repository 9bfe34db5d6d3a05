#include "gateway/fix_draft.hpp"

#include <fmt/compile.h>
#include <quickfix/FieldConvertors.h>
#include <quickfix/FieldNumbers.h>

#include <numeric>

namespace sunbook::fix {

Draft& Draft::add(int tag, std::string_view value) {
  constexpr size_t usual_size = 320;
  constexpr size_t longest_value = 160;
  if (value.empty()) return *this;
  value = value.substr(0, longest_value);
  if (body_.empty()) body_.reserve(usual_size);
  const size_t start = body_.size();
  body_.resize_and_overwrite(start + value.size() + 16, [&](char* text, size_t) {
    char* end =
        std::ranges::replace_copy(value, fmt::format_to(text + start, FMT_COMPILE("{}="), tag), '\1', ' ')
            .out;
    *end = '\1';
    return end + 1 - text;
  });
  return *this;
}

Draft& Draft::add_time(int tag, u64 time_us) {
  const FIX::DateTime time = FIX::DateTime::fromUtcTimeT(static_cast<time_t>(time_us / 1'000'000),
                                                         static_cast<int>(time_us / 1000 % 1000));
  return add(tag, FIX::UtcTimeStampConvertor::convert(FIX::UtcTimeStamp(time), 3));
}

std::string Draft::text(std::string_view client, int number, u64 time_us) const {
  namespace tag = FIX::FIELD;
  Draft header(type_);
  header.add(tag::MsgType, type_)
      .add_number(tag::MsgSeqNum, static_cast<u64>(number))
      .add(tag::SenderCompID, venue_name);
  header.add_time(tag::SendingTime, time_us).add(tag::TargetCompID, client);
  std::string whole;
  whole.reserve(header.body_.size() + body_.size() + 32);
  whole.append("8=").append(version).append("\0019=").append(
      std::to_string(header.body_.size() + body_.size()));
  whole.append("\1").append(header.body_).append(body_);
  const u8 sum = std::accumulate(whole.begin(), whole.end(), u8{0},
                                 [](u8 so_far, char c) { return static_cast<u8>(so_far + c); });
  whole += fmt::format(FMT_COMPILE("10={:03}\1"), sum);
  return whole;
}

}  // namespace sunbook::fix
