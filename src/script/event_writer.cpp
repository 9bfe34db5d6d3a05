#include "script/event_writer.hpp"

#include <fmt/compile.h>

#include <array>

#include "core/result.hpp"

namespace sunbook {

void EventWriter::write(std::string_view account, const Record& record) {
  std::array<char, 512> line;  // a name of 64 bytes can at most double, in quotes
  char* end = line.data();
  switch (record.kind) {
    case RecordKind::ack:
    case RecordKind::fill:
    case RecordKind::out:
      end = fmt::format_to(end, FMT_COMPILE("{},{},{},{},{},{}\n"), name_of(record.kind), account,
                           record.id.value, record.price.value, record.qty.value,
                           record.cause() == Cause::none ? "" : name_of(record.cause()));
      break;
    case RecordKind::reject:
      end =
          fmt::format_to(end, "reject,{},{},,,{}\n", account, record.id.value, reason_text(record.reason()));
      break;
    case RecordKind::done: end = fmt::format_to(end, "done,{},,,{},\n", account, record.qty.value); break;
    case RecordKind::uncross:
      end = fmt::format_to(end, "uncross,,,{},{},\n",
                           record.price.zero() ? "" : std::to_string(record.price.value), record.number());
      break;
    default: break;
  }
  buffer_.append(line.data(), end);
  if (buffer_.size() >= 65'536) flush();
}

void EventWriter::flush() {
  if (!(out_ << buffer_ << std::flush)) throw Failure("cannot write the events");
  buffer_.clear();
}

}  // namespace sunbook
