#include <fmt/format.h>

#include <fstream>
#include <iterator>
#include <optional>
#include <string>

#include "eddyline/error.hpp"
#include "geometry/formats/bytes.hpp"
#include "geometry/formats/image_formats.hpp"
#include "parallel/host_memory.hpp"
#include "system/text_encoding.hpp"

namespace eddyline {
namespace {

/// Gathers voxels a row at a time, so that memory follows what has been read and not what was promised.
class VoxelBuilder {
 public:
  void add_row(std::string_view row, Index y, Index z, const ByteSet& solid) {
    if (total_ + std::ssize(row) > kMaxVoxels) {
      throw InputError(fmt::format("the file has over {} voxels, which is the limit. Crop it.", kMaxVoxels));
    }
    voxels_.bits.resize((total_ + row.size() + 63) / 64);
    for (const unsigned char byte : row) {
      voxels_.bits[total_ / 64] |= std::uint64_t{solid[byte]} << (total_ % 64);
      ++total_;
    }
    const auto is_solid = [&](unsigned char byte) { return solid[byte]; };
    const Index first = std::ranges::find_if(row, is_solid) - row.begin();
    if (first == std::ssize(row)) return;
    const Box box{{first, y, z},
                  {row.rend() - std::find_if(row.rbegin(), row.rend(), is_solid), y + 1, z + 1}};
    Box& occupied = voxels_.occupied;
    if (occupied.size() == 0) occupied = box;
    for (int axis = 0; axis < 3; ++axis) {
      occupied.begin[axis] = std::min(occupied.begin[axis], box.begin[axis]);
      occupied.end[axis] = std::max(occupied.end[axis], box.end[axis]);
    }
  }

  [[nodiscard]] bool has_solid() const { return voxels_.occupied.size() > 0; }

  Voxels finish(const Index3& counts) && {
    voxels_.counts = counts;
    return std::move(voxels_);
  }

 private:
  Voxels voxels_;
  Index total_ = 0;
};

/// Gives a text file's lines, whatever its line ends and byte-order mark.
class LineReader {
 public:
  explicit LineReader(std::istream& in) : in_(*in.rdbuf()) {
    while (ahead_.size() < 3 && in_.sgetc() != EOF) ahead_ += static_cast<char>(in_.sbumpc());
    if (is_utf16(ahead_)) {
      ahead_.append(std::istreambuf_iterator<char>(&in_), {});
      ahead_ = one_byte_a_character(to_utf8(ahead_));
    } else {
      ahead_ = to_utf8(ahead_);
    }
  }

  /// False at the end of the file.
  bool next(std::string& line) {
    line.clear();
    ++number_;
    int c = character();
    if (after_return_ && c == '\n') c = character();
    for (; c != EOF && c != '\n' && c != '\r'; c = character()) {
      if (std::ssize(line) == kMaxVoxelsAlongAxis) {
        fail(
            fmt::format("the row has over {} voxels, which is the limit. If this is a raw volume, do not end "
                        "its name in .of.",
                        kMaxVoxelsAlongAxis));
      }
      line += static_cast<char>(c);
    }
    after_return_ = c == '\r';
    return c != EOF || (!line.empty() && line != "\x1a");  // DOS marks the end of a file so.
  }

  [[noreturn]] void fail(std::string_view message) const {
    throw InputError(fmt::format("line {}: {}", number_, message));
  }

 private:
  /// Each is a voxel, and all but ASCII's are solid.
  static std::string one_byte_a_character(std::string text) {
    std::erase_if(text, [](char byte) { return (byte & 0xC0) == 0x80; });
    return text;
  }

  int character() {
    return taken_ < ahead_.size() ? static_cast<unsigned char>(ahead_[taken_++]) : in_.sbumpc();
  }

  std::streambuf& in_;
  std::string ahead_;  ///< What was read in search of a byte-order mark; or of UTF-16, all the text.
  std::size_t taken_ = 0;
  bool after_return_ = false;
  Index number_ = 0;
};

constexpr std::string_view kBlanks = " \t";

class ObstacleReader {
 public:
  explicit ObstacleReader(std::istream& in) : lines_(in) { solid_.set().reset('.'); }

  Voxels read() && {
    for (std::string line; lines_.next(line);) {
      const std::string_view row = std::string_view(line).substr(0, line.find_last_not_of(kBlanks) + 1);
      was_trimmed_ = was_trimmed_ || row.size() < line.size();
      if (row.empty()) longest_blank_line_ = std::max(longest_blank_line_, std::ssize(line));
      row.empty() ? end_plane() : add_row(row);
    }
    end_plane();
    if (counts_[2] == 0) throw InputError("the file is empty. Copy or export it again.");
    if (!builder_.has_solid())
      throw InputError("the file has no solid voxel. Mark those with # in place of a dot.");
    // The format makes a blank solid, but those that end a line are more likely an editor's.
    if (all_rows_indented_ || (was_trimmed_ && has_inner_blanks_) || longest_blank_line_ == counts_[0]) {
      throw InputError(
          "its blanks may be solid voxels or padding. Write # for those that are solid, and remove the "
          "others.");
    }
    return std::move(builder_).finish(counts_);
  }

 private:
  void add_row(std::string_view row) {
    if (counts_[0] == 0) counts_[0] = std::ssize(row);
    if (std::ssize(row) != counts_[0]) {
      lines_.fail(
          fmt::format("the row has {} voxels, and the first has {}. Write one ASCII character a voxel and "
                      "nothing else, or copy the file again if it is cut off.",
                      row.size(), counts_[0]));
    }
    if (rows_ == kMaxVoxelsAlongAxis || counts_[2] == kMaxVoxelsAlongAxis) {
      lines_.fail(fmt::format("the file has over {} voxels along an axis, which is the limit. Crop it.",
                              kMaxVoxelsAlongAxis));
    }
    const std::size_t blank = std::min(row.find(kBlanks[0]), row.find(kBlanks[1]));
    all_rows_indented_ = all_rows_indented_ && blank == 0;
    has_inner_blanks_ = has_inner_blanks_ || blank != std::string_view::npos;
    builder_.add_row(row, rows_++, counts_[2], solid_);
  }

  void end_plane() {
    if (rows_ == 0) return;
    if (counts_[1] == 0) counts_[1] = rows_;
    if (rows_ != counts_[1]) {
      lines_.fail(fmt::format(
          "plane {} ends after {} rows, and the first has {}. Put a blank line after each plane and nowhere "
          "else, or copy the file again if it is cut off.",
          counts_[2] + 1, rows_, counts_[1]));
    }
    ++counts_[2];
    rows_ = 0;
  }

  LineReader lines_;
  ByteSet solid_;
  VoxelBuilder builder_;
  Index3 counts_{};
  Index rows_ = 0;  ///< Of this plane so far.
  bool all_rows_indented_ = true;
  bool has_inner_blanks_ = false;
  bool was_trimmed_ = false;
  Index longest_blank_line_ = 0;
};

void require_memory_for(const std::filesystem::path& path, std::uintmax_t bytes) {
  // A bit a voxel, and as much again while the list of them grows.
  const double needed = static_cast<double>(bytes) / 4;
  const auto available = static_cast<double>(host_memory().available_bytes);
  if (needed <= available) return;
  throw MachineError(
      fmt::format("{}: the voxels need {:.3g} GB of memory, and {:.3g} GB is available. Crop them.",
                  path.string(), needed / 1e9, available / 1e9));
}

template <class Parser>
Voxels read_file(const std::filesystem::path& path, std::optional<std::uintmax_t> raw_size,
                 const Parser& parse) try {
  Voxels voxels;
  formats::read_volume(path, raw_size, [&](std::istream& in, Index bytes) { voxels = parse(in, bytes); });
  return voxels;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", path.string(), error.what()));
}

}  // namespace

void formats::check_raw_size(Index bytes, const Index3& counts, int bytes_a_voxel) {
  if (std::ranges::min(counts) < 1 || std::ranges::max(counts) > kMaxVoxelsAlongAxis) {
    throw InputError(fmt::format("each of the dimensions must be from 1 to {}.", kMaxVoxelsAlongAxis));
  }
  const Index voxels = Box{{}, counts}.size();
  if (bytes == voxels * bytes_a_voxel) return;
  throw InputError(fmt::format(
      "the file has {} bytes, and dimensions of {} x {} x {} call for {}. {}", bytes, counts[0], counts[1],
      counts[2], voxels * bytes_a_voxel,
      bytes == voxels || bytes == 2 * voxels
          ? fmt::format("If it has {0} bits a voxel, give bits = {0}.", 8 * bytes / voxels)
      : bytes == 4 * voxels ? "If it has 32 bits a voxel, export it with 8 or 16, or as .npy."
      : bytes > voxels * bytes_a_voxel
          ? "Check the dimensions, and that the file has no header."
          : "Check the dimensions, and that the file is neither cut off nor compressed, except by gzip."));
}

void formats::read_volume(const std::filesystem::path& path, std::optional<std::uintmax_t> raw_size,
                          const std::function<void(std::istream&, Index)>& read) {
  constexpr std::string_view kKind = "voxels";
  const bool is_raw = stored_size(path, kKind) == raw_size && path.extension() != ".gz";
  // A text file spends up to as much again on its line ends.
  const std::uintmax_t bytes = is_raw ? *raw_size : unpacked_size(path, kKind, 2 * kMaxVoxels);
  require_memory_for(path, bytes);
  UnpackedFile unpacked(path, kKind);
  std::ifstream stored(path, std::ios::binary);
  std::istream in(is_raw ? static_cast<std::streambuf*>(stored.rdbuf()) : &unpacked);
  read(in, static_cast<Index>(bytes));
}

Voxels read_image(const ImageFile& file, const Segmentation& segmentation) {
  VoxelBuilder builder;
  std::string phases;
  std::vector<double> labels;
  const Index3 counts = scan_image(file, [&](std::span<const double> row, Index y, Index z) {
    phases.clear();
    for (const double value : row) {
      phases += static_cast<char>(segmentation.is_solid(value));
      if (!segmentation.is_default() || std::ranges::count(labels, value) > 0) continue;
      labels.push_back(value);
      if (labels.size() > kMostLabels)
        throw InputError(
            "it has grey levels. Give the threshold at which they are solid; `eddyline new --sample` finds "
            "one.");
    }
    builder.add_row(phases, y, z, ByteSet().set(1));
  });
  if (!builder.has_solid())
    throw InputError(fmt::format("{}: no voxel is solid. Check threshold, solid or pores against its values.",
                                 file.path.string()));
  return std::move(builder).finish(counts);
}

Voxels parse_raw_volume(std::istream& in, Index bytes, const Index3& counts, const ByteSet& solid) {
  formats::check_raw_size(bytes, counts, 1);
  VoxelBuilder builder;
  std::string row(counts[0], '\0');
  for (Index z = 0; z < counts[2]; ++z) {
    for (Index y = 0; y < counts[1]; ++y) {
      if (!in.read(row.data(), counts[0])) throw InputError("the file ends early. Copy it again.");
      builder.add_row(row, y, z, solid);
    }
  }
  if (!builder.has_solid()) {
    throw InputError(
        fmt::format("the file has no solid voxel. List the byte values of the solid in `solid`; the "
                    "file's last is {}.",
                    static_cast<unsigned char>(row.back())));
  }
  return std::move(builder).finish(counts);
}

Voxels parse_obstacle_file(std::istream& in) { return ObstacleReader(in).read(); }

Voxels read_raw_volume(const std::filesystem::path& path, const Index3& counts, const ByteSet& solid) {
  return read_file(path, Box{{}, counts}.size(),
                   [&](std::istream& in, Index bytes) { return parse_raw_volume(in, bytes, counts, solid); });
}

Voxels read_obstacle_file(const std::filesystem::path& path) {
  return read_file(path, std::nullopt,
                   [](std::istream& in, Index /*bytes*/) { return parse_obstacle_file(in); });
}

}  // namespace eddyline
