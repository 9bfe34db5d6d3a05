#include "client/record_stream.hpp"

namespace sunbook {

void RecordStream::add(RecordSeq number, const Record& record) {
  issued_ = std::max(issued_, number + 1);
  if (number != confirmed_) return;
  const u64 place = number - final_;
  ++confirmed_;
  if (place >= unfinal_.size() || unfinal_[place] != record) {
    void_from(number);
    unfinal_.push_back(record);
    listener_.on_executed(number, record);
  }
  report_final();
}

void RecordStream::ends_at(RecordSeq next) {
  issued_ = std::max(issued_, next);
  void_from(issued_);
}

void RecordStream::mark_final(RecordSeq next) {
  marked_ = std::max(marked_, next);
  issued_ = std::max(issued_, next);
  report_final();
}

void RecordStream::vouch(RecordSeq next) {
  constexpr size_t most_kept = 16'384;
  kept_.append_range(unfinal_ | std::views::take(next - final_));
  kept_.erase(kept_.begin(), kept_.end() - static_cast<std::ptrdiff_t>(std::min(kept_.size(), most_kept)));
  confirmed_ = std::max(confirmed_, next);
  mark_final(next);
}

void RecordStream::impose(const Record& record) {
  if (unfinal_.empty() || unfinal_.front() != record) {
    confirmed_ = final_;
    add(final_, record);
  }
  vouch(final_ + 1);
}

void RecordStream::skip_to(RecordSeq oldest_kept) {
  if (oldest_kept <= confirmed_) return;
  unfinal_.clear();
  kept_.clear();
  ++revision_;
  listener_.on_lost(final_, oldest_kept);
  final_ = confirmed_ = oldest_kept;
  issued_ = std::max(issued_, oldest_kept);
}

void RecordStream::void_from(RecordSeq first) {
  if (first - final_ >= unfinal_.size()) return;
  unfinal_.resize(first - final_);
  ++revision_;
  listener_.on_voided(first);
}

void RecordStream::report_final() {
  for (; final_ < std::min(marked_, confirmed_); ++final_) {
    listener_.on_final(final_, unfinal_.front());
    unfinal_.pop_front();
  }
}

}  // namespace sunbook
