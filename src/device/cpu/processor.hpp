#pragma once

#include <string>
#include <string_view>

#include "grid/grid.hpp"

namespace eddyline::cpu {

struct InstructionSet {
  std::string_view name;
  int vector_bytes;
};

/// The widest that this processor has, or the one that EDDYLINE_SIMD names. Throws if that one cannot be
/// used.
InstructionSet instruction_set();

std::string processor_name();

/// The size of a core's level 2 cache, or of the level 3 that it shares with its neighbours.
Index cache_bytes(int level);

/// The bytes of cache that one thread can count on.
struct ThreadCaches {
  Index level2;
  Index level3;
};

/// For one of that many threads, each on a processor of its own. A core's hardware threads share its level 2,
/// and half of level 3 is left to other data and other programs.
ThreadCaches thread_caches(int threads);

/// While one lives, its thread treats subnormal numbers as zero. The front of a flow that starts from rest is
/// full of them, and many processors take a hundred times as long over each.
class FlushSubnormals {
 public:
  FlushSubnormals();
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals();

 private:
  [[maybe_unused]] unsigned saved_ = 0;
};

/// Orders stores that bypassed the cache before all later ones.
void finish_streaming_stores();

}  // namespace eddyline::cpu
