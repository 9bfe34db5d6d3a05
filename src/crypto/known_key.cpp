// The curve is -x² + y² = 1 + d x² y², and a signature (R, s) is good if R = s B - H(R, A, message) A.
#include "crypto/known_key.hpp"

#include <sodium.h>

#include "crypto/field.hpp"

namespace sunbook {
namespace {

using curve::Field;
using Scalar = std::array<u8, 32>;

constexpr Field one{{1}};

Field negated(const Field& x) { return (Field{} - x * one) * one; }

const Field& curve_d() {
  static const Field d = negated(Field{{121'665}} * Field{{121'666}}.inverse());
  return d;
}

// A point as it is added: y + x, y - x and 2 d x y.
struct Addend {
  Field sum;
  Field difference;
  Field product;
};

// In extended coordinates: the point is (x / z, y / z), and t = x y / z.
struct Point {
  Field x;
  Field y = one;
  Field z = one;
  Field t;

  // The formula holds for any two points, equal ones too.
  void add(const Addend& other, bool subtract) {
    const Field a = (y - x) * (subtract ? other.sum : other.difference);
    const Field b = (y + x) * (subtract ? other.difference : other.sum);
    const Field c = t * other.product;
    const Field f = subtract ? z + z + c : z + z - c;
    const Field g = subtract ? z + z - c : z + z + c;
    *this = {.x = (b - a) * f, .y = g * (b + a), .z = f * g, .t = (b - a) * (b + a)};
  }

  [[nodiscard]] Addend addend(const Field& z_inverse) const {
    const Field plain_x = x * z_inverse;
    const Field plain_y = y * z_inverse;
    return {.sum = plain_y + plain_x,
            .difference = plain_y - plain_x,
            .product = plain_x * plain_y * (curve_d() + curve_d())};
  }

  [[nodiscard]] PublicKey encoding() const {
    const Field z_inverse = z.inverse();
    PublicKey bytes = (y * z_inverse).encoding();
    bytes.back() |= static_cast<u8>((x * z_inverse).encoding().front() << 7U);
    return bytes;
  }

  // For a valid encoding. With p the modulus, a square's root is its power (p + 3) / 8, or that times √-1.
  static Point from(const PublicKey& bytes) {
    const Field y = Field::from(bytes);
    const Field square = (y.squared() - one) * (curve_d() * y.squared() + one).inverse();
    Field x = square.to_the_ones(251).squared();
    if (x.squared().encoding() != square.encoding())
      x = x * Field{{2}}.to_the_ones(250).squared(3) * Field{{8}};
    if ((x.encoding().front() & 1U) != bytes.back() >> 7U) x = negated(x);
    return {.x = x, .y = y, .t = x * y};
  }
};

Scalar reduced(const std::array<u8, 64>& wide) {
  Scalar scalar;
  crypto_core_ed25519_scalar_reduce(scalar.data(), wide.data());
  return scalar;
}

}  // namespace

// For each place of a scalar in base 64, the point times 1 to 32 of that place. Digits run from -31 to 32.
class KnownKey::Multiples {
 public:
  struct Term {
    const Addend* addend;  // null for a digit of zero
    bool negative;
  };
  static constexpr size_t places = 43;

  explicit Multiples(const PublicKey& encoding) {
    Point unit = Point::from(encoding);
    for (auto& row : rows_) {
      const Addend step = unit.addend(unit.z.inverse());
      std::array<Point, half> points;
      std::array<Field, half> products;  // of the z before each, so that one inversion serves the row
      Field product = one;
      for (size_t i = 0; i < half; ++i) {
        points[i] = i == 0 ? Point{} : points[i - 1];
        points[i].add(step, false);
        products[i] = std::exchange(product, product * points[i].z);
      }
      Field inverse = product.inverse();
      for (size_t i = half; i-- > 0; inverse = inverse * points[i].z)
        row[i] = points[i].addend(inverse * products[i]);
      unit = points.back();
      unit.add(row.back(), false);
    }
  }

  // For a scalar below the group's order. The table is seldom in the cache, so the terms are fetched at once.
  [[nodiscard]] std::array<Term, places> terms(const Scalar& scalar) const {
    std::array<u8, 34> padded{};
    std::ranges::copy(scalar, padded.begin());
    std::array<Term, places> found{};
    u32 carry = 0;
    for (size_t place = 0; place < places; ++place) {
      const u32 digit = (u32{load<u16>(&padded[place * 6 / 8])} >> (place * 6 % 8) & 63U) + carry;
      carry = digit > half ? 1 : 0;
      const u32 size = digit > half ? 64 - digit : digit;
      if (size == 0) continue;
      const Addend& addend = rows_[place][size - 1];
      for (const Field* field : {&addend.sum, &addend.difference, &addend.product})
        __builtin_prefetch(&field->limbs[2]);
      found[place] = {.addend = &addend, .negative = digit > half};
    }
    return found;
  }

 private:
  static constexpr size_t half = 32;
  std::array<std::array<Addend, half>, places> rows_;
};

KnownKey::KnownKey(const PublicKey& key)
    : key_(key), multiples_(is_signing_key(key) ? std::make_unique<const Multiples>(key) : nullptr) {}

KnownKey::~KnownKey() = default;

bool KnownKey::confirms(ByteView message, const Signature& signature) const {
  static const Multiples base((Field{{4}} * Field{{5}}.inverse()).encoding());
  const auto [r, s] = std::bit_cast<std::array<Scalar, 2>>(signature);
  std::array<u8, 64> wide{};
  std::ranges::copy(s, wide.begin());
  // The sum below lies in the group of prime order, whose only point of small order is the neutral one.
  if (!multiples_ || reduced(wide) != s || r == one.encoding()) return false;
  const auto base_terms = base.terms(s);

  crypto_hash_sha512_state state;
  crypto_hash_sha512_init(&state);
  for (const ByteView part : {ByteView(r), ByteView(key_), message})
    crypto_hash_sha512_update(&state, part.data(), part.size());
  crypto_hash_sha512_final(&state, wide.data());
  const auto key_terms = multiples_->terms(reduced(wide));

  Point sum;
  for (const auto& [addend, negative] : base_terms) {
    if (addend != nullptr) sum.add(*addend, negative);
  }
  for (const auto& [addend, negative] : key_terms) {
    if (addend != nullptr) sum.add(*addend, !negative);
  }
  return sum.encoding() == r;
}

}  // namespace sunbook
