#include "printing.hpp"

#include <fmt/format.h>

#include <boost/pfr/core_name.hpp>

namespace sunbook {
namespace {

template <class T>
std::string fields_of(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(value));
  } else if constexpr (codec::is_array<T>) {
    return to_hex(encode(value));
  } else if constexpr (!std::is_aggregate_v<T>) {
    return fmt::to_string(value);
  } else if constexpr (boost::pfr::tuple_size_v<T> == 1) {
    return fields_of(boost::pfr::get<0>(value));
  } else {
    std::string text;
    boost::pfr::for_each_field(value, [&](const auto& field, size_t index) {
      text += index == 0 ? "{" : ", ";
      text += boost::pfr::names_as_array<T>()[index];
      text += " " + fields_of(field);
    });
    return text + "}";
  }
}

}  // namespace

void PrintTo(Reason reason, std::ostream* out) { *out << name_of(reason); }

void PrintTo(const Outcome& outcome, std::ostream* out) { *out << fields_of(outcome); }

void PrintTo(const Event& event, std::ostream* out) {
  const Record& record = event.record;
  *out << "\n  session " << event.session.value << ' ' << fields_of(record) << ' '
       << (record.kind == RecordKind::reject ? name_of(record.reason()) : name_of(record.cause()));
}

std::string test::describe(const Message& message) { return fields_of(message); }

std::string test::describe(const Row& row) {
  return std::visit([](const auto& chosen) { return fields_of(chosen); }, row);
}

}  // namespace sunbook
