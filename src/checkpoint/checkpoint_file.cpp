#include "checkpoint/checkpoint_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "eddyline/error.hpp"
#include "grid/slabs.hpp"
#include "io/file.hpp"
#include "system/checksum.hpp"

namespace eddyline {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;

constexpr std::string_view kMagic = "EDDYLINE\r\n\x1a\nCKPT";
/// All versions have one layout, and differ in their notes.
constexpr Word kVersion = 3;
constexpr std::size_t kPrefixBytes = kMagic.size() + 2 * sizeof(Word);
constexpr std::string_view kArrayPrefix = "array.";
/// With an array's name, for one that lies on a finer grid.
const std::string kCellsPrefix = "cells of ";
/// If there is such a list, the arrays hold only its cells.
const std::string kRunsName = "fluid runs";
constexpr Index kCellsAtOnce = Index{1} << 17;

void append(std::string& bytes, Word word) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

template <class Sequence>
void append(std::string& bytes, const std::map<std::string, Sequence>& notes) {
  const auto append_counted = [&](const auto& items) {
    append(bytes, items.size());
    bytes.append(reinterpret_cast<const char*>(items.data()), std::span(items).size_bytes());
  };
  append(bytes, notes.size());
  for (const auto& [name, value] : notes) {
    append_counted(name);
    append_counted(value);
  }
}

Word take_word(std::string_view& bytes) {
  if (bytes.size() < sizeof(Word)) throw DamagedCheckpoint("its header is malformed");
  Word word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  bytes.remove_prefix(sizeof word);
  return word;
}

template <class Sequence>
Sequence take_counted(std::string_view& bytes) {
  const Word count = take_word(bytes);
  if (count > bytes.size() / sizeof(typename Sequence::value_type))
    throw DamagedCheckpoint("its header is malformed");
  Sequence items(count, {});
  const std::size_t size = std::span(items).size_bytes();
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(items.data()), size));
  return items;
}

template <class Sequence>
void take(std::string_view& bytes, std::map<std::string, Sequence>& notes) {
  for (Word count = take_word(bytes); count > 0; --count) {
    const auto name = take_counted<std::string>(bytes);
    notes[name] = take_counted<Sequence>(bytes);
  }
}

/// Turns a slab's numbers into their stored bytes and back, and sums the cells' checksums. A sum does not
/// depend on who wrote which cells.
class Packer {
 public:
  Packer(const ArrayCells& cells, int number_bytes, std::span<const double> units)
      : cells_(cells), number_bytes_(number_bytes), units_(units) {}

  [[nodiscard]] Word sum() const { return sum_; }
  [[nodiscard]] Index cell_bytes() const { return std::ssize(units_) * number_bytes_; }
  [[nodiscard]] Index array_bytes() const { return cells_.count() * cell_bytes(); }

  /// Makes room for a slab, of which the array must hold some. The other cells' numbers start as zeros.
  void start(const Box& slab) {
    stretches_.clear();
    Index held = 0;
    for (Index row = 0; row < row_count(slab); ++row) {
      Index3 cell = row_start(slab, row);
      cells_.for_each_run(row_start(slab, row), slab.end[0], [&](Index x, Index place, Index count) {
        cell[0] = x;
        stretches_.push_back({index_in(slab, cell), cells_.grid().index(cell), place, held, count});
        held += count;
      });
    }
    if (held < slab.size()) numbers.clear();
    numbers.resize(slab.size() * units_.size());
    bytes.resize(held * cell_bytes());
  }

  /// Calls visit(offset in the array, bytes) for each run of the slab that is unbroken in the file.
  template <class Visit>
  void for_each_run(const Visit& visit) {
    for (auto next = stretches_.begin(); next != stretches_.end();) {
      const Stretch first = *next;
      Index count = 0;
      for (; next != stretches_.end() && next->place == first.place + count; ++next) count += next->count;
      visit(first.place * cell_bytes(),
            std::span(bytes).subspan(first.in_bytes * cell_bytes(), count * cell_bytes()));
    }
  }

  /// Where the slab begins and ends in the array. Other ranks' cells may lie between.
  [[nodiscard]] Index first_offset() const { return stretches_.front().place * cell_bytes(); }
  [[nodiscard]] Index end_offset() const {
    return (stretches_.back().place + stretches_.back().count) * cell_bytes();
  }

  void write(File& file, Index array_start) {
    for_each_run([&](Index offset, std::span<char> run) {
      file.seek(array_start + offset);
      file.write(run);
    });
  }

  void pack() {
    for_each_number([]<class Stored>(double& number, char* place, double unit, Stored stored) {
      stored = static_cast<Stored>(std::is_integral_v<Stored> ? std::rint(number / unit) : number);
      std::memcpy(place, &stored, sizeof stored);
    });
  }

  void unpack() {
    for_each_number([]<class Stored>(double& number, char* place, double unit, Stored stored) {
      std::memcpy(&stored, place, sizeof stored);
      number = std::is_integral_v<Stored> ? stored * unit : stored;
    });
  }

  std::vector<double> numbers;
  std::vector<char> bytes;

 private:
  /// Cells side by side in a row of the slab. All but `count` are positions of the first.
  struct Stretch {
    Index in_slab;
    Index in_grid;
    Index place;
    Index in_bytes;
    Index count;
  };

  template <class Convert>
  void for_each_number(const Convert& convert) {
    if (number_bytes_ == 2) return convert_all<std::int16_t>(convert);
    number_bytes_ == 4 ? convert_all<float>(convert) : convert_all<double>(convert);
  }

  template <class Stored, class Convert>
  void convert_all(const Convert& convert) {
    const std::size_t width = units_.size();
    Word sum = 0;
#pragma omp parallel for reduction(+ : sum) if (numbers.size() > 100000)
    for (const Stretch& stretch : stretches_) {
      for (Index x = 0; x < stretch.count; ++x) {
        char* record = &bytes[(stretch.in_bytes + x) * width * sizeof(Stored)];
        for (std::size_t k = 0; k < width; ++k)
          convert(numbers[(stretch.in_slab + x) * width + k], record + k * sizeof(Stored), units_[k],
                  Stored{});
        sum += checksum({record, width * sizeof(Stored)}, stretch.in_grid + x);
      }
    }
    sum_ += sum;
  }

  const ArrayCells& cells_;
  int number_bytes_;
  std::span<const double> units_;
  std::vector<Stretch> stretches_;
  Word sum_ = 0;
};

std::string header_of(const Index3& cells, Notes notes, const std::map<std::string, CellArray>& arrays) {
  notes.lists["cells"].assign(cells.begin(), cells.end());
  for (const auto& [name, array] : arrays) {
    auto& shape = notes.lists[std::string(kArrayPrefix) + name] = array.units;
    shape.insert(shape.begin(), array.number_bytes);
    if (array.finer_grid != nullptr)
      notes.lists[kCellsPrefix + name].assign(array.finer_grid->cells().begin(),
                                              array.finer_grid->cells().end());
  }
  std::string body;
  append(body, notes.texts);
  append(body, notes.lists);
  std::string header(kMagic);
  append(header, kVersion);
  append(header, body.size());
  header += body;
  append(header, checksum(header));
  return header;
}

Index whole_number(double number, const std::string& name) {
  if (!(std::abs(number) < 0x1p53) || number != std::floor(number))
    throw DamagedCheckpoint(fmt::format("its \"{}\" is malformed", name));
  return static_cast<Index>(number);
}

}  // namespace

const std::vector<double>& Notes::list(const std::string& name) const {
  const auto found = lists.find(name);
  if (found == lists.end()) throw DamagedCheckpoint(fmt::format("it lacks \"{}\"", name));
  return found->second;
}

double Notes::number(const std::string& name) const {
  if (list(name).size() != 1) throw DamagedCheckpoint(fmt::format("its \"{}\" is malformed", name));
  return list(name).front();
}

Index Notes::count(const std::string& name) const { return whole_number(number(name), name); }

void write_checkpoint(const std::filesystem::path& path, const Partition& partition, Notes notes,
                      const std::map<std::string, CellArray>& arrays, const SolidMask* left_out) {
  Communicator& comm = partition.comm();
  const ArrayCells coarsest =
      left_out != nullptr ? ArrayCells(partition, *left_out) : ArrayCells(partition.cells());
  if (left_out != nullptr && comm.leads()) notes.lists[kRunsName] = coarsest.runs();
  std::optional<AtomicFile> begun;
  std::optional<File> joined;
  // Every rank hears of any one's failure, so that all can go on without the checkpoint.
  const auto together = [&](const std::function<void()>& write) {
    std::string failure;
    try {
      write();
    } catch (const MachineError& error) {
      failure = error.what();
      joined.reset();  // Others may be waiting for its lock.
      begun.reset();
    }
    failure = comm.first_text(failure);
    if (!failure.empty()) throw MachineError(failure);
  };
  const auto write_range = [&](Index begin, Index end, const std::function<void(File&)>& write) {
    File& file = begun ? *begun : *joined;
    comm.size() == 1 ? write(file) : file.with_range_locked(begin, end, [&] { write(file); });
  };

  together([&] {
    if (!comm.leads()) return;
    const std::string header = header_of(partition.cells(), std::move(notes), arrays);
    begun.emplace(path);
    write_range(0, std::ssize(header), [&](File& file) { file.write(header); });
  });
  Index start = comm.sum<Index>(begun ? begun->position() : 0);
  together([&] {
    if (!begun) joined = File::helping_with(path);
  });
  for (const auto& [name, array] : arrays) {
    const Partition& own = array.finer_grid != nullptr ? *array.finer_grid : partition;
    const ArrayCells finer(own.cells());
    const ArrayCells& held = array.finer_grid != nullptr ? finer : coarsest;
    Packer packer(held, array.number_bytes, array.units);
    together([&] {
      for (const Box& slab : held.slabs_in(own.owned(), kCellsAtOnce)) {
        packer.start(slab);
        array.read(slab, packer.numbers);
        packer.pack();
        write_range(start + packer.first_offset(), start + packer.end_offset(),
                    [&](File& file) { packer.write(file, start); });
      }
    });
    const Word sum = comm.sum(packer.sum());
    start += packer.array_bytes();
    together([&] {
      if (!begun) return;
      write_range(start, start + Index{sizeof sum}, [&](File& file) {
        file.seek(start);
        file.write(std::span(&sum, 1));
      });
    });
    start += sizeof sum;
  }
  together([&] {
    if (joined) joined->flush_to_disk();
    joined.reset();
  });
  together([&] {
    if (begun) begun->commit_to_disk();
  });
}

CheckpointReader::CheckpointReader(const std::filesystem::path& path, const Partition& partition)
    : partition_(partition), file_(path, std::ios::binary) {
  if (!file_) throw MachineError(fmt::format("cannot open {}: {}", path.string(), std::strerror(errno)));
  together([&] { read_header(path); });
}

void CheckpointReader::together(const std::function<void()>& read) const {
  std::string damage;
  try {
    read();
  } catch (const DamagedCheckpoint& found) {
    damage = found.what();
  }
  damage = partition_.comm().first_text(damage);
  if (!damage.empty()) throw DamagedCheckpoint(damage);
}

void CheckpointReader::read_header(const std::filesystem::path& path) {
  const auto file_size = static_cast<Word>(std::streamoff(file_.seekg(0, std::ios::end).tellg()));
  file_.seekg(0);
  std::string header(kPrefixBytes, '\0');
  read_bytes(header);
  if (!header.starts_with(kMagic)) throw DamagedCheckpoint("it does not begin as a checkpoint does");
  std::string_view rest = std::string_view(header).substr(kMagic.size());
  const Word version = take_word(rest);
  const Word body_size = take_word(rest);
  constexpr Word kLargestHeader = Word{1} << 32;
  if (body_size > std::min(file_size, kLargestHeader)) throw DamagedCheckpoint("it is cut off");

  header.resize(kPrefixBytes + body_size + sizeof(Word));
  read_bytes(std::span(header).subspan(kPrefixBytes));
  rest = std::string_view(header).substr(kPrefixBytes + body_size);
  if (take_word(rest) != checksum(std::string_view(header).substr(0, kPrefixBytes + body_size)))
    throw DamagedCheckpoint("its header fails its checksum");
  if (version < 1 || version > kVersion) {
    throw InputError(
        fmt::format("{} has format version {}, and this release reads 1 to {}; use a later Eddyline",
                    path.string(), version, kVersion));
  }
  rest = std::string_view(header).substr(kPrefixBytes, body_size);
  take(rest, notes_.texts);
  take(rest, notes_.lists);
  find_arrays(header.size(), file_size);
}

/// With no array's name, those of the coarsest grid.
Index3 CheckpointReader::cells_of(const std::string& array) const {
  const std::vector<double>& cells =
      notes_.list(notes_.lists.contains(kCellsPrefix + array) ? kCellsPrefix + array : "cells");
  if (cells.size() != 3 || std::ranges::min(cells) < 1) throw DamagedCheckpoint("its grid is malformed");
  return {whole_number(cells[0], "cells"), whole_number(cells[1], "cells"), whole_number(cells[2], "cells")};
}

void CheckpointReader::find_arrays(Word start, Word file_size) {
  cells_ = cells_of("");
  if (const auto runs = notes_.lists.extract(kRunsName)) fluid_.emplace(cells_, runs.mapped());
  for (const auto& [name, shape] : notes_.lists) {
    if (!name.starts_with(kArrayPrefix)) continue;
    if (shape.size() < 2 || (shape[0] != 2 && shape[0] != 4 && shape[0] != 8))
      throw DamagedCheckpoint(fmt::format("its \"{}\" is malformed", name));
    starts_[name.substr(kArrayPrefix.size())] = start;
    const Vec3 cells = to_point(cells_of(name.substr(kArrayPrefix.size())));
    const double held = fluid_ ? static_cast<double>(fluid_->count()) : cells[0] * cells[1] * cells[2];
    const double bytes = held * shape[0] * static_cast<double>(shape.size() - 1);
    if (bytes > static_cast<double>(file_size)) throw DamagedCheckpoint("it is cut off");
    start += static_cast<Word>(bytes) + sizeof(Word);
  }
  if (start != file_size)
    throw DamagedCheckpoint(start > file_size ? "it is cut off" : "it has bytes past its end");
}

void CheckpointReader::read_array(const std::string& name, int numbers_a_cell, const Sink& sink,
                                  const Partition* finer_grid) {
  const Partition& own = finer_grid != nullptr ? *finer_grid : partition_;
  const std::vector<double>& shape = notes_.list(std::string(kArrayPrefix) + name);
  if (std::ssize(shape) != 1 + numbers_a_cell || cells_of(name) != own.cells())
    throw DamagedCheckpoint(fmt::format("its {} is malformed", name));
  const ArrayCells all(own.cells());
  const ArrayCells& held = fluid_ && finer_grid == nullptr ? *fluid_ : all;
  Packer packer(held, static_cast<int>(shape[0]), std::span(shape).subspan(1));
  const auto read_at = [&](Index offset, std::span<char> bytes) {
    file_.seekg(static_cast<std::streamoff>(starts_.at(name)) + offset);
    read_bytes(bytes);
  };
  Word sum = 0;
  together([&] {
    for (const Box& slab : held.slabs_in(own.owned(), kCellsAtOnce)) {
      packer.start(slab);
      packer.for_each_run(read_at);
      packer.unpack();
      sink(slab, packer.numbers);
    }
    read_at(packer.array_bytes(), {reinterpret_cast<char*>(&sum), sizeof sum});
  });
  if (sum != partition_.comm().sum(packer.sum()))
    throw DamagedCheckpoint(fmt::format("its {} fails its checksum", name));
}

void CheckpointReader::read_bytes(std::span<char> bytes) {
  if (file_.read(bytes.data(), std::ssize(bytes))) return;
  throw DamagedCheckpoint(file_.eof() ? "it is cut off"
                                      : fmt::format("it cannot be read: {}", std::strerror(errno)));
}

}  // namespace eddyline
