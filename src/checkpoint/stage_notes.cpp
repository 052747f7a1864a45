#include "checkpoint/stage_notes.hpp"

#include <algorithm>

#include "motion/rigid_bodies.hpp"

namespace eddyline {
namespace {

const std::string kMemoryPrefix = "memory.";

/// Versions 1 and 2 have one list. It begins with the outflow faces' numbers, two for each cell. In version 1
/// a mean speed for each opening follows. In version 2 each opening has an odd count against back flow and a
/// trim, and the chambers an odd count in all, so the length's parity tells them apart.
Memories from_one_list(std::span<const double> numbers, std::size_t openings, std::size_t of_chambers) {
  constexpr std::size_t kAgainstBackflow = 10;
  Memories memories;
  const auto take_last = [&](const char* name, std::size_t count) {
    count = std::min(count, numbers.size());
    memories[name].assign(numbers.end() - static_cast<Index>(count), numbers.end());
    numbers = numbers.first(numbers.size() - count);
  };
  const std::size_t tail = (kAgainstBackflow + 1) * openings + (of_chambers | 1U);
  const bool is_second = numbers.size() >= tail && (numbers.size() - tail) % 2 == 0;
  if (is_second) {
    take_last("chambers", of_chambers | 1U);
    memories["chambers"].resize(of_chambers);
    take_last("pressure trim", openings);
  }
  take_last("back flow", is_second ? kAgainstBackflow * openings : openings);
  take_last("outflow", numbers.size());
  return memories;
}

}  // namespace

void note_memories(const Memories& memories, Notes& notes) {
  for (const auto& [name, numbers] : memories) notes.lists[kMemoryPrefix + name] = numbers;
}

Memories memories_from(const Notes& notes, const Memories& fresh, std::size_t openings) {
  if (notes.lists.contains("outflow"))
    return from_one_list(notes.list("outflow"), openings, fresh.of("chambers").size());
  Memories memories;
  for (const auto& [name, numbers] : notes.lists) {
    if (name.starts_with(kMemoryPrefix)) memories[name.substr(kMemoryPrefix.size())] = numbers;
  }
  return memories;
}

Memories lasting_memories(Memories memories) {
  // Those of a finer grid begin with its number.
  std::erase_if(memories, [](const auto& memory) { return !memory.first.ends_with(kMovingBodies); });
  return memories;
}

}  // namespace eddyline
