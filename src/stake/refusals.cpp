#include "stake/refusals.hpp"

#include <fmt/format.h>

namespace sunbook::stake {
namespace {

using Meanings = std::initializer_list<std::pair<Reason, std::string_view>>;

std::string explained(Reason reason, Meanings meanings) {
  const auto* found = std::ranges::find(meanings, reason, &Meanings::value_type::first);
  return found == meanings.end() ? reason_text(reason)
                                 : fmt::format("{}: {}", reason_text(reason), found->second);
}

std::string explain(const SignedStakeOrder& one, Reason reason) {
  using enum Reason;
  return explained(reason,
                   {{insufficient_funds, one.order.move == StakeMove::unbond
                                             ? "this key has less than that behind the voter"
                                             : "this key has less free stake than that"},
                    {not_allowed, "a voter's owner bonds, and everyone else nominates"},
                    {not_a_candidate, "it is not a voter with an owner, or it is accused or slashed"},
                    {stake_full, "this key has as many backings as one may, with those that are leaving"}});
}

std::string explain(const SignedSeedShare& /*share*/, Reason reason) {
  using enum Reason;
  return explained(reason, {{bad_value, "the voter has no commitment in this period that this reveals"},
                            {not_allowed, "this node owes no share in this period"},
                            {too_soon, "its period or its window has not begun"},
                            {too_late, "its period or its window is over"}});
}

std::string explain(const Indictment& /*evidence*/, Reason reason) {
  return "invalid consensus evidence: " +
         explained(reason, {{Reason::too_old, "it is from before the evidence horizon"},
                            {Reason::too_soon, "the log has not reached its round"}});
}

std::string explain(const StakeGrant& /*grant*/, Reason reason) {
  return explained(reason, {{Reason::not_allowed, "that voter has another owner, or has been slashed"},
                            {Reason::not_a_candidate, "that node is not a voter"}});
}

std::string explain(const Tune& /*tune*/, Reason reason) {
  return explained(reason,
                   {{Reason::bad_value,
                     "it would put a least above its most, a clear above its pressure, min_finality_ms above "
                     "block_time_ms, or the activation lag or the two windows above npos.period_ms; see: "
                     "sunbook ops sumeragi params"}});
}

std::string explain(const Pardon& /*pardon*/, Reason reason) {
  return explained(reason, {{Reason::bad_evidence, "no record of evidence has that id"},
                            {Reason::too_late, "the stake has been slashed"},
                            {Reason::already_done, "the penalty has been cancelled"}});
}

}  // namespace

std::string refusal_text(const Filing& filing, Reason reason) {
  return std::visit([&](const auto& one) { return explain(one, reason); }, filing);
}

std::string refusal_text(const Decree& decree, Reason reason) {
  return std::visit([&](const auto& one) { return explain(one, reason); }, decree.what);
}

}  // namespace sunbook::stake
