#pragma once

#include "engine/lanes/docket.hpp"

namespace sunbook {

// The first orders of one side of a book in one lane, copied out for the matcher. The lane copies about as
// many as were needed in the last round, and the matcher any more.
class alignas(apart) Front {
 public:
  Front() { offers_.reserve(most_ahead); }

  void begin(const Docket& docket, BookId book, Side side) {
    offers_.clear();
    cursor_.emplace(docket.market, docket.market.book(book)[side], any_price(side));
  }

  // It leaves out those that the matcher is shown anyway.
  void extend(const Docket& docket, size_t count) {
    boost::container::static_vector<Handle, 16> handles;
    for (const size_t goal = offers_.size() + count; offers_.size() < goal; handles.clear()) {
      for (Handle next = 0; handles.size() < std::min(handles.capacity(), goal - offers_.size()) &&
                            (next = cursor_->next()) != 0;) {
        __builtin_prefetch(&docket.market.orders()[next]);
        __builtin_prefetch(&docket.first_steps[next]);
        handles.push_back(next);
      }
      if (handles.empty()) return;
      for (const Handle handle : handles) {
        if (docket.steps[docket.first_steps[handle]].kind != Step::Kind::examined)
          offers_.push_back(docket.offer(handle));
      }
    }
  }

  [[nodiscard]] const std::vector<Offer>& offers() const { return offers_; }

  static constexpr size_t most_ahead = 512;

 private:
  std::optional<Cursor> cursor_;
  std::vector<Offer> offers_;
};

}  // namespace sunbook
