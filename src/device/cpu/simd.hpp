#pragma once

#include "device/cpu/simd_prelude.hpp"
#include "physics/arithmetic.hpp"
#include "physics/fluid.hpp"

namespace eddyline::cpu {

template <class T, int Lanes>
struct NativeVector {
  // NOLINTNEXTLINE(modernize-use-using): GCC needs typedef
  typedef T Type __attribute__((vector_size(Lanes * sizeof(T))));
};
template <class T, int Lanes>
using Native = typename NativeVector<T, Lanes>::Type;

/// A vector of 16, 32 or 64 bytes, as an arithmetic type for the physics. On x86 the last two mean AVX2 and
/// AVX-512.
template <class Real, int Bytes>
struct Vec {
  static constexpr int kLanes = Bytes / sizeof(Real);
  using Integer = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  using Integers = Native<Integer, kLanes>;
  using Reals = Native<Real, kLanes>;

  Reals v;

  Vec() = default;
  EDDYLINE_INLINE Vec(Reals reals) : v(reals) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  EDDYLINE_INLINE explicit Vec(Number value) : v(static_cast<Real>(value) - Reals{}) {}

  EDDYLINE_INLINE static Integers lane_numbers() { return lane_numbers(std::make_index_sequence<kLanes>()); }

  /// Zero in the lanes whose bit is set.
  [[nodiscard]] EDDYLINE_INLINE Vec cleared(unsigned lanes) const {
    return ((Integers{} + 1) << lane_numbers() & static_cast<Integer>(lanes)) == 0 ? v : Reals{};
  }

  /// The lanes of `low` followed by those of `high`, from lane `First` on.
  template <int First>
  EDDYLINE_INLINE static Vec window(Vec low, Vec high) {
    return window<First>(low, high, std::make_index_sequence<kLanes>());
  }

  /// `most` with one lane taken from `other`.
  template <int Taken>
  EDDYLINE_INLINE static Vec with_lane(Vec most, Vec other) {
#ifdef __x86_64__
    if constexpr (Bytes == 32 && sizeof(Real) == 4) return _mm256_blend_ps(most.v, other.v, 1 << Taken);
    if constexpr (Bytes == 32 && sizeof(Real) == 8) return _mm256_blend_pd(most.v, other.v, 1 << Taken);
#endif
    return lane_numbers() == Taken ? other.v : most.v;
  }

 private:
  template <std::size_t... Lane>
  EDDYLINE_INLINE static Integers lane_numbers(std::index_sequence<Lane...> /*lanes*/) {
    return Integers{Lane...};
  }
  template <int First, std::size_t... Lane>
  EDDYLINE_INLINE static Vec window(Vec low, Vec high, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(low.v, high.v, (First + Lane)...);
  }
};

// These lay the types out here, where their instruction set is on. GCC would otherwise do that at the file's
// end, and then copy an AVX2 vector in pieces, on which the next load stalls. That costs a third of the
// speed.
static_assert(sizeof(Vec<float, 32>) == 32 && sizeof(Vec<double, 32>) == 32);

template <class R, int B>
EDDYLINE_INLINE Vec<R, B> operator+(Vec<R, B> a, Vec<R, B> b) {
  return a.v + b.v;
}
template <class R, int B>
EDDYLINE_INLINE Vec<R, B> operator-(Vec<R, B> a, Vec<R, B> b) {
  return a.v - b.v;
}
template <class R, int B>
EDDYLINE_INLINE Vec<R, B> operator*(Vec<R, B> a, Vec<R, B> b) {
  return a.v * b.v;
}
template <class R, int B>
EDDYLINE_INLINE Vec<R, B> operator-(Vec<R, B> a) {
  return -a.v;
}
template <class R, int B>
EDDYLINE_INLINE Vec<R, B> reciprocal(Vec<R, B> a) {
  return 1 / a.v;
}
template <class R, int B>
EDDYLINE_INLINE Vec<R, B> magnitude(Vec<R, B> a) {
  using V = Vec<R, B>;
  return typename V::Reals(typename V::Integers(a.v) & std::numeric_limits<typename V::Integer>::max());
}
template <class R, int B>
EDDYLINE_INLINE Vec<R, B> if_positive(Vec<R, B> test, Vec<R, B> then, Vec<R, B> otherwise) {
  return test.v > 0 ? then.v : otherwise.v;
}

template <class R, int B>
EDDYLINE_INLINE Vec<R, B> mul_add(Vec<R, B> a, Vec<R, B> b, Vec<R, B> c) {
#ifdef __x86_64__
  if constexpr (B == 64 && sizeof(R) == 4) return _mm512_fmadd_ps(a.v, b.v, c.v);
  if constexpr (B == 64 && sizeof(R) == 8) return _mm512_fmadd_pd(a.v, b.v, c.v);
  if constexpr (B == 32 && sizeof(R) == 4) return _mm256_fmadd_ps(a.v, b.v, c.v);
  if constexpr (B == 32 && sizeof(R) == 8) return _mm256_fmadd_pd(a.v, b.v, c.v);
  return a * b + c;
#else
  EDDYLINE_UNROLL
  for (int lane = 0; lane < Vec<R, B>::kLanes; ++lane)
    a.v[lane] = physics::mul_add<R>(a.v[lane], b.v[lane], c.v[lane]);
  return a;
#endif
}

template <class R, int B>
EDDYLINE_INLINE Vec<R, B> square_root(Vec<R, B> a) {
#ifdef __x86_64__
  if constexpr (B == 64 && sizeof(R) == 4) return _mm512_maskz_sqrt_ps(0xFFFF, a.v);
  if constexpr (B == 64 && sizeof(R) == 8) return _mm512_maskz_sqrt_pd(0xFF, a.v);
  if constexpr (B == 32 && sizeof(R) == 4) return _mm256_sqrt_ps(a.v);
  if constexpr (B == 32 && sizeof(R) == 8) return _mm256_sqrt_pd(a.v);
#endif
  EDDYLINE_UNROLL
  for (int lane = 0; lane < Vec<R, B>::kLanes; ++lane) a.v[lane] = std::sqrt(a.v[lane]);
  return a;
}

template <class V, class Real, int N>
EDDYLINE_INLINE physics::Array<V, N> broadcast(const physics::Array<Real, N>& values) {
  physics::Array<V, N> vectors;
  EDDYLINE_UNROLL
  for (int i = 0; i < N; ++i) vectors[i] = V(values[i]);
  return vectors;
}

template <class V, class Real>
EDDYLINE_INLINE physics::Fluid<V> broadcast(const physics::Fluid<Real>& fluid) {
  return {{V(fluid.rate.one_minus_omega), V(fluid.rate.tau), V(fluid.rate.smagorinsky),
           broadcast<V>(fluid.rate.third), fluid.rate.curve},
          broadcast<V>(fluid.acceleration),
          fluid.law};
}

template <class Vector, class T>
EDDYLINE_INLINE Vector load(const T* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

// AVX2 needs two shuffles to shift a vector by a lane, so there these load it from one number further on, and
// blend in the lane that is missing. The memory on both sides of `own` must be readable.

/// Each lane's number moves to the next, and the last of `below` comes in.
template <class R, int B>
EDDYLINE_INLINE Vec<R, B> shifted_up(const Vec<R, B>& below, const Vec<R, B>& own) {
  using V = Vec<R, B>;
  if constexpr (B == 32) {
    const V first(reinterpret_cast<const R*>(&below)[V::kLanes - 1]);
    return V::template with_lane<0>(load<typename V::Reals>(reinterpret_cast<const R*>(&own) - 1), first);
  }
  return V::template window<V::kLanes - 1>(below, own);
}

/// Each lane's number moves to the one before, and the first of `above` comes in.
template <class R, int B>
EDDYLINE_INLINE Vec<R, B> shifted_down(const Vec<R, B>& own, const Vec<R, B>& above) {
  using V = Vec<R, B>;
  if constexpr (B == 32) {
    const V last(*reinterpret_cast<const R*>(&above));
    return V::template with_lane<V::kLanes - 1>(load<typename V::Reals>(reinterpret_cast<const R*>(&own) + 1),
                                                last);
  }
  return V::template window<1>(own, above);
}

/// Stores an aligned vector. With `past_cache` the line is not read first, which saves a third of a sweep's
/// traffic.
template <class Vector, class T>
EDDYLINE_INLINE void store(T* to, Vector vector, [[maybe_unused]] bool past_cache) {
#ifdef __x86_64__
  if (past_cache) {
    if constexpr (sizeof vector == 64)
      return _mm512_stream_si512(reinterpret_cast<__m512i*>(to), __m512i(vector));
    if constexpr (sizeof vector == 32)
      return _mm256_stream_si256(reinterpret_cast<__m256i*>(to), __m256i(vector));
    if constexpr (sizeof vector == 16)
      return _mm_stream_si128(reinterpret_cast<__m128i*>(to), __m128i(vector));
  }
#endif
  std::memcpy(to, &vector, sizeof vector);
}

/// 16-bit integers as reals.
template <class V>
EDDYLINE_INLINE V load_counts(const std::int16_t* from) {
  typename V::Integers wide;
#ifdef __x86_64__
  if constexpr (V::kLanes == 16) {
    wide = typename V::Integers(_mm512_maskz_cvtepi16_epi32(0xFFFF, load<__m256i>(from)));
  } else if constexpr (V::kLanes == 8) {
    wide = typename V::Integers(_mm256_cvtepi16_epi32(load<__m128i>(from)));
  } else
#endif
    wide = __builtin_convertvector(load<Native<std::int16_t, V::kLanes>>(from), typename V::Integers);
  return __builtin_convertvector(wide, typename V::Reals);
}

}  // namespace eddyline::cpu
