#pragma once

#include "checkpoint/checkpoint_file.hpp"
#include "solver/solver.hpp"

// The stages' memories, as notes of a checkpoint.

namespace eddyline {

void note_memories(const Memories& memories, Notes& notes);

/// From a checkpoint of any version. `fresh` are those of a solver for its flow, which has so many openings.
Memories memories_from(const Notes& notes, const Memories& fresh, std::size_t openings);

/// Those that still hold when the case's conditions have changed: where the moving bodies are, and how fast.
Memories lasting_memories(Memories memories);

}  // namespace eddyline
