#pragma once

#include <deque>

#include "client/listener.hpp"

namespace sunbook {

// Puts a session's records in order, and tells executed from final.
class RecordStream {
 public:
  RecordStream(Listener& listener, RecordSeq first) : listener_(listener) { start_at(first); }

  void start_at(RecordSeq first) { final_ = confirmed_ = marked_ = issued_ = first; }

  // The first record still to come from this tenure's sequencer, and the first still to be reported final.
  [[nodiscard]] RecordSeq wanted() const { return confirmed_; }
  [[nodiscard]] RecordSeq first_unfinal() const { return final_; }
  [[nodiscard]] bool has_gap() const { return confirmed_ < issued_; }
  [[nodiscard]] bool all_final() const { return unfinal_.empty() && !has_gap(); }
  // Whether everything that the venue has marked final has been reported.
  [[nodiscard]] bool caught_up() const { return final_ >= marked_; }

  // The records that are not final must be heard again. Those that come back the same stand.
  void new_tenure() {
    confirmed_ = final_;
    issued_ = std::max(final_, marked_);
  }

  void add(RecordSeq number, const Record& record);
  // The sequencer has issued the records before `next`, and no others.
  void ends_at(RecordSeq next);
  void mark_final(RecordSeq next);
  void skip_to(RecordSeq oldest_kept);

  // In chain mode, where nothing is marked final that is not here.
  [[nodiscard]] RecordSeq end() const { return final_ + unfinal_.size(); }
  // It keeps the last few final records too, for a voter whose word on them is still to come.
  [[nodiscard]] RecordSeq first_kept() const { return final_ - kept_.size(); }
  [[nodiscard]] const Record& at(RecordSeq number) const {
    return number < final_ ? kept_[number - first_kept()] : unfinal_[number - final_];
  }
  // Changes whenever a record that was here is taken back.
  [[nodiscard]] u64 revision() const { return revision_; }
  // The records before `next`, as they are here, are final.
  void vouch(RecordSeq next);
  // The first that is not final is this one, and is final.
  void impose(const Record& record);

 private:
  void void_from(RecordSeq first);
  void report_final();

  Listener& listener_;
  std::deque<Record> unfinal_;  // from `final_` on
  std::deque<Record> kept_;     // before it
  RecordSeq final_;
  RecordSeq confirmed_;
  RecordSeq marked_;
  RecordSeq issued_;
  u64 revision_ = 0;
};

}  // namespace sunbook
