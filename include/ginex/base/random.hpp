#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace ginex {

/// SplitMix64's finaliser: a bijection in which each input bit affects every output bit.
constexpr std::uint64_t mix_bits(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

inline constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15ULL;

/// Names one stream of random numbers by what it is for, never by the thread that draws it:
/// `RandomKey(seed).with("dropout").with(epoch).with(layer)`.
class RandomKey {
 public:
  constexpr explicit RandomKey(std::uint64_t seed) : bits_(mix_bits(seed + kGoldenGamma)) {}

  constexpr RandomKey with(std::uint64_t part) const { return RandomKey(bits_ ^ part); }

  template <std::size_t N>
  constexpr RandomKey with(const char (&purpose)[N]) const {
    RandomKey key = *this;
    for (const char letter : purpose) key = key.with(static_cast<unsigned char>(letter));
    return key;
  }

  constexpr std::uint64_t bits() const { return bits_; }

 private:
  std::uint64_t bits_;
};

/// The stream that a key names. It is the same on every platform, unlike <random>'s distributions.
class Random {
 public:
  constexpr explicit Random(RandomKey key) : state_(key.bits()) {}

  constexpr std::uint64_t next() { return mix_bits(state_ += kGoldenGamma); }

  /// Uniform in [0, bound), with a bias below bound / 2^64.
  constexpr std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64U);
  }

  /// Uniform in [0, 1).
  constexpr double unit() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace ginex
