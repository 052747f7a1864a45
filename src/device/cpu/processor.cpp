#include "device/cpu/processor.hpp"

#include <fmt/format.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "eddyline/error.hpp"

namespace eddyline::cpu {
namespace {

constexpr std::array<InstructionSet, 3> kSets{{{"avx512", 64}, {"avx2", 32}, {"portable", 16}}};

constexpr int kMostCaches = 5;

/// The number with which a file starts, or zero.
Index number_in(const std::string& path) {
  Index number = 0;
  std::ifstream(path) >> number;
  return number;
}

struct Cache {
  Index bytes;
  Index processors;  ///< That share it.
};

/// The bits that are set in a file of hexadecimal words with commas between them.
Index bits_in(const std::string& path) {
  std::ifstream file(path);
  Index bits = 0;
  for (std::string text; std::getline(file, text, ',');) {
    std::uint32_t word = 0;
    std::from_chars(text.data(), text.data() + text.size(), word, 16);
    bits += std::popcount(word);
  }
  return bits;
}

Cache find_cache(int level) {
  // Not sysconf(), which gives a whole socket's level 3 cache even where a core can use only a part of it.
  for (int index = 0; index < kMostCaches; ++index) {
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/", index);
    if (number_in(folder + "level") != level) continue;
    if (const Index kibibytes = number_in(folder + "size"); kibibytes > 0)
      return {kibibytes * 1024, std::max<Index>(bits_in(folder + "shared_cpu_map"), 1)};
  }
  return level == 2 ? Cache{Index{1} << 20, 1} : Cache{Index{1} << 24, 8};
}

const Cache& cache_at(int level) {
  static const std::array caches{find_cache(2), find_cache(3)};
  return caches.at(level - 2);
}

int widest_vector_bytes() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi"))
    return 16;
  const bool avx512 = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl");
  return avx512 ? 64 : 32;
#else
  return 16;
#endif
}

}  // namespace

InstructionSet instruction_set() {
  const char* variable = std::getenv("EDDYLINE_SIMD");
  const std::string_view wanted = variable == nullptr ? "" : variable;
  for (const InstructionSet& set : kSets) {
    const bool usable = set.vector_bytes <= widest_vector_bytes();
    if (usable && (wanted.empty() || wanted == set.name)) return set;
    if (wanted == set.name) {
      throw MachineError(
          fmt::format("EDDYLINE_SIMD={}: this processor lacks it; unset the variable", wanted));
    }
  }
  throw InputError(
      fmt::format("EDDYLINE_SIMD={}: use avx512, avx2 or portable, or unset the variable", wanted));
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const auto colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

Index cache_bytes(int level) { return cache_at(level).bytes; }

ThreadCaches thread_caches(int threads) {
  // Ranks have few threads each, and a virtual machine's neighbours are not counted, so all that may share
  // level 3 are taken to do so.
  const Cache& level2 = cache_at(2);
  const Cache& level3 = cache_at(3);
  return {level2.bytes / std::min<Index>(level2.processors, threads),
          level3.bytes / (2 * std::max<Index>(level3.processors, 2))};
}

#ifdef __x86_64__
FlushSubnormals::FlushSubnormals() : saved_(_mm_getcsr()) {
  constexpr unsigned kFlushResultsAndInputs = 0x8040;
  _mm_setcsr(saved_ | kFlushResultsAndInputs);
}
FlushSubnormals::~FlushSubnormals() { _mm_setcsr(saved_); }
void finish_streaming_stores() { _mm_sfence(); }
#elif defined(__aarch64__)
FlushSubnormals::FlushSubnormals() {
  constexpr std::uint64_t kFlushResultsAndInputs = 1U << 24U;
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  saved_ = static_cast<unsigned>(control);
  asm volatile("msr fpcr, %0" : : "r"(control | kFlushResultsAndInputs) : "memory");
}
FlushSubnormals::~FlushSubnormals() {
  asm volatile("msr fpcr, %0" : : "r"(std::uint64_t{saved_}) : "memory");
}
void finish_streaming_stores() {}
#else
FlushSubnormals::FlushSubnormals() = default;
FlushSubnormals::~FlushSubnormals() = default;
void finish_streaming_stores() {}
#endif

}  // namespace eddyline::cpu
