#include "market/catalog.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/multiprecision/cpp_int.hpp>

namespace sunbook {
namespace {

using Wide = boost::multiprecision::uint512_t;

constexpr u32 most_places = 38;

std::string with_point(const Wide& digits, u32 places) {
  std::string text = fmt::format("{:0>{}}", digits.str(), places + 1);
  if (places > 0) text.insert(text.size() - places, ".");
  return text;
}

std::string product(u128 a, u128 b, u32 places) {
  Amount narrow;
  return __builtin_mul_overflow(a, b, &narrow.value) ? with_point(Wide(a) * b, places)
                                                     : format_units(narrow, places);
}

Wide ten_to(u32 power) {
  Wide result = 1;
  for (; power > 0; --power) result *= 10;
  return result;
}

std::optional<Decimal> tick_of(const BookSpec& spec, u32 base_decimals, u32 quote_decimals) {
  const Wide divisor = Wide(spec.lot_size.value) * ten_to(quote_decimals);
  Wide scaled = Wide(spec.tick_value) * ten_to(base_decimals);
  for (u32 places = 0; places <= most_places && scaled / divisor <= ~u128{0}; ++places, scaled *= 10) {
    if (scaled % divisor == 0)
      return Decimal{.digits = static_cast<u128>(scaled / divisor), .places = places};
  }
  return std::nullopt;
}

std::optional<u32> steps_in(Decimal number, Decimal step) {
  const auto units = to_units(number, step.places);
  if (!units || units->zero() || units->value % step.digits != 0 || units->value / step.digits > ~u32{0})
    return std::nullopt;
  return static_cast<u32>(units->value / step.digits);
}

std::string folded(std::string_view name) {
  return boost::to_upper_copy(std::string(name), std::locale::classic());
}

}  // namespace

std::string Instrument::price(Ticks ticks) const {
  return tick ? product(ticks.value, tick->digits, tick->places) : "";
}

std::string Instrument::quantity(u128 lots) const {
  return product(lots, spec.lot_size.value, base.decimals);
}

std::string Instrument::value(u128 turnover) const {
  return product(turnover, spec.tick_value, quote.decimals);
}

std::string Instrument::mean_price(u128 turnover, u128 lots) const {
  if (!tick || lots == 0) return price({});
  return with_point(Wide(turnover) * tick->digits * million / lots, tick->places + 6);
}

std::optional<Ticks> Instrument::ticks_of(Decimal price) const {
  return steps_in(price, tick.value()).transform([](u32 steps) { return Ticks{steps}; });
}

std::optional<Lots> Instrument::lots_of(Decimal quantity) const {
  return steps_in(quantity, {.digits = spec.lot_size.value, .places = base.decimals})
      .transform([](u32 steps) { return Lots{steps}; });
}

Catalog::Catalog(const Listings& listings) : assets_(listings.assets) {
  for (const BookRow& book : listings.books) {
    const AssetRow& base = (*this)[book.spec.base];
    const AssetRow& quote = (*this)[book.spec.quote];
    Instrument instrument{.id = book.id,
                          .spec = book.spec,
                          .base = base,
                          .quote = quote,
                          .pair = fmt::format("{}/{}", base.symbol.view(), quote.symbol.view()),
                          .symbol = fmt::format("{}{}", base.symbol.view(), quote.symbol.view()),
                          .tick = tick_of(book.spec, base.decimals, quote.decimals)};
    while (!names_.try_emplace(folded(instrument.symbol), book.id).second)
      instrument.symbol += fmt::format("_{}", book.id.value);
    names_[instrument.pair] = book.id;
    instruments_.push_back(std::move(instrument));
  }
}

const Instrument* Catalog::find(std::string_view name) const {
  const auto found = name.contains('/') ? names_.find(name) : names_.find(folded(name));
  return found != names_.end() && (*this)[found->second].tick ? &(*this)[found->second] : nullptr;
}

}  // namespace sunbook
