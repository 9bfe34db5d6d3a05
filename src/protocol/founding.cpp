#include "protocol/founding.hpp"

#include <fmt/format.h>
#include <boost/pfr/core_name.hpp>
#include "core/codec.hpp"
#include "crypto/hash.hpp"

namespace sunbook::chain {

std::span<const std::string_view, parameter_count> parameter_names() {
  static constexpr auto names = boost::pfr::names_as_array<Parameters>();
  return names;
}

std::optional<std::string> find_fault(const Parameters& parameters) {
  const auto values = std::bit_cast<ParameterValues>(parameters);
  for (const auto [name, value] : std::views::zip(parameter_names(), values)) {
    const bool counts =
        name.ends_with("_epochs") || name == "item_rate" || name == "forced_rate" || name == "sample";
    const bool is_period = name.ends_with("_seconds");
    const u64 least = counts || is_period || name == "post_pace" ? 1 : 0;
    u64 most = u64{1} << 62U;
    if (name.ends_with("_ppm")) most = million;
    if (counts) most = 10'000;
    if (is_period) most = 86'400;
    if (value < least || value > most) return fmt::format("{} must be from {} to {}", name, least, most);
  }
  if (parameters.insurance_share_ppm + parameters.sequencer_share_ppm > million)
    return "insurance_share_ppm and sequencer_share_ppm must add up to no more than a million";
  if (parameters.unbond_epochs <= parameters.evidence_epochs)
    return "unbond_epochs must be above evidence_epochs";
  return std::nullopt;
}

Hash digest_of(const Parameters& parameters) { return derive("sunbook v1 parameters", {encode(parameters)}); }

}  // namespace sunbook::chain
