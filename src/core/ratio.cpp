#include "core/ratio.hpp"

#include <boost/multiprecision/cpp_int.hpp>

namespace sunbook {

u128 scale(u128 value, u128 times, u128 over) {
  using Wide = boost::multiprecision::uint256_t;
  const Wide result = Wide(value) * Wide(times) / Wide(over);
  return result > Wide(~u128{0}) ? ~u128{0} : result.convert_to<u128>();
}

}  // namespace sunbook
