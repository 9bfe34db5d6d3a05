// Numbers that must not be mixed up, each as a type of its own.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace sunbook {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using u128 = unsigned __int128;
using std::size_t;

// Names one thing. It can be compared, but not calculated with.
template <class Tag, class Rep>
struct Id {
  Rep value{};
  constexpr auto operator<=>(const Id&) const = default;
};

// A place in a numbered series.
template <class Tag, class Rep>
struct Ordinal {
  Rep value{};
  constexpr auto operator<=>(const Ordinal&) const = default;
  constexpr Ordinal operator+(Rep steps) const { return {value + steps}; }
  constexpr Ordinal operator-(Rep steps) const { return {value - steps}; }
  constexpr Rep operator-(Ordinal earlier) const { return value - earlier.value; }
  constexpr Ordinal& operator++() { return *this = *this + 1; }
};

// How much of something there is.
template <class Tag, class Rep>
struct Measure {
  Rep value{};
  constexpr auto operator<=>(const Measure&) const = default;
  constexpr Measure operator+(Measure other) const { return {value + other.value}; }
  constexpr Measure operator-(Measure other) const { return {value - other.value}; }
  constexpr Measure operator*(Rep factor) const { return {value * factor}; }
  constexpr Measure operator/(Rep divisor) const { return {value / divisor}; }
  constexpr Measure& operator+=(Measure other) { return *this = *this + other; }
  constexpr Measure& operator-=(Measure other) { return *this = *this - other; }
  [[nodiscard]] constexpr bool zero() const { return value == 0; }
};

// Accounts, assets, books and sessions are numbered from 1, so that 0 can mean "none".
using AccountId = Id<struct AccountTag, u32>;
using AssetId = Id<struct AssetTag, u16>;
using BookId = Id<struct BookTag, u16>;
using SessionId = Id<struct SessionTag, u32>;
using OrderId = Id<struct OrderTag, u32>;
using GroupId = Id<struct GroupTag, u16>;
using NodeId = Id<struct NodeTag, u8>;  // a place in the genesis list of nodes, or after it
using Seat = Id<struct SeatTag, u8>;    // of an operator, in chain mode
using HomeId = Id<struct HomeTag, u8>;  // a place in its list of homes

using Epoch = Ordinal<struct EpochTag, u32>;
using Tenure = Ordinal<struct TenureTag, u32>;            // one sequencer's run, within its epoch
using BlockHeight = Ordinal<struct BlockHeightTag, u64>;  // of a sequencer's block, within its epoch
using Height = Ordinal<struct HeightTag, u64>;            // of a consensus block
using PacketSeq = Ordinal<struct PacketSeqTag, u64>;
using RecordSeq = Ordinal<struct RecordSeqTag, u64>;

using Ticks = Measure<struct TicksTag, u32>;
using Lots = Measure<struct LotsTag, u32>;
using Amount = Measure<struct AmountTag, u128>;  // in an asset's smallest unit

}  // namespace sunbook
