#include <fmt/format.h>

#include <charconv>

#include "eddyline/error.hpp"
#include "geometry/formats/bytes.hpp"
#include "geometry/formats/image_formats.hpp"
#include "geometry/formats/scanner.hpp"

// NumPy's format: a signature, a header that is a Python dict, and the values.

namespace eddyline::formats {
namespace {

constexpr std::size_t kLongestNpyHeader = 1 << 16;
/// An array in Fortran's order is read whole.
constexpr Index kMostBytesToTranspose = 4'000'000'000;

std::string read_npy_bytes(std::streambuf& in, std::size_t count) {
  std::string bytes(count, '\0');
  if (in.sgetn(bytes.data(), std::ssize(bytes)) != std::ssize(bytes))
    throw InputError("the file ends early. Copy it again.");
  return bytes;
}

std::string read_npy_header(std::streambuf& in) {
  const std::string start = read_npy_bytes(in, 8);
  if (!start.starts_with("\x93NUMPY"))
    throw InputError("this is no .npy file. Write it with numpy.save, and not with savez or tofile.");
  double length = 0;
  const SampleType type{.bytes = start[6] == 1 ? 2 : 4};
  type.decode(read_npy_bytes(in, type.bytes).data(), {&length, 1});
  if (length > kLongestNpyHeader) throw InputError("its header is damaged. Save it again.");
  return read_npy_bytes(in, static_cast<std::size_t>(length));
}

/// What follows a key, without its opening quote or bracket.
std::string_view npy_entry(std::string_view header, std::string_view key) {
  const std::size_t start =
      header.find_first_not_of("'\": (", std::min(header.find(key), header.size()) + key.size());
  if (start == std::string_view::npos) throw InputError("its header is damaged. Save it again.");
  return header.substr(start);
}

SampleType npy_type(std::string_view text) {
  const std::string_view name = text.substr(0, text.find_first_of("'\""));
  const std::size_t kind = name.size() == 3 ? std::string_view("uifb").find(name[1]) : std::string_view::npos;
  const SampleType type{static_cast<SampleType::Kind>(kind % 3), name.size() == 3 ? name[2] - '0' : 0,
                        name.starts_with('>')};
  if (kind != std::string_view::npos && type.is_known()) return type;
  throw InputError(fmt::format(
      "its values are of the type {}. Save booleans, whole numbers, float32 or float64.", quoted(name)));
}

/// The last index runs along x.
Index3 npy_counts(std::string_view text) {
  std::vector<Index> shape;
  for (text = text.substr(0, text.find(')')); !text.empty();) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) throw InputError("its header is damaged. Save it again.");
    text.remove_prefix(std::min(text.find_first_not_of("L, ", end - text.data()), text.size()));
  }
  if (shape.size() != 2 && shape.size() != 3)
    throw InputError(
        fmt::format("the array has {} dimensions. Save one of 2 or 3, indexed by z, y and x.", shape.size()));
  Index3 counts{1, 1, 1};
  std::ranges::reverse_copy(shape, counts.begin());
  check_image_size(counts);
  return counts;
}

}  // namespace

Index3 scan_npy(const std::filesystem::path& path, const RowVisitor& visit) {
  UnpackedFile in(path, "voxels");
  const std::string header = read_npy_header(in);
  const SampleType type = npy_type(npy_entry(header, "descr"));
  const Index3 counts = npy_counts(npy_entry(header, "shape"));
  const bool is_transposed = npy_entry(header, "fortran_order").starts_with("True");
  const Index bytes = Box{{}, counts}.size() * type.bytes;
  if (is_transposed && bytes > kMostBytesToTranspose)
    throw InputError("the array is in Fortran's order, and over 4 GB. Save numpy.ascontiguousarray of it.");
  std::string whole;
  while (is_transposed && std::ssize(whole) < bytes)
    whole += read_npy_bytes(in, std::min<Index>(bytes - std::ssize(whole), 1 << 20));

  std::vector<double> row(counts[0]);
  for (Index z = 0; z < counts[2]; ++z) {
    for (Index y = 0; y < counts[1]; ++y) {
      if (!is_transposed) type.decode(read_npy_bytes(in, row.size() * type.bytes).data(), row);
      for (Index x = 0; is_transposed && x < counts[0]; ++x)
        type.decode(&whole[type.bytes * (z + counts[2] * (y + counts[1] * x))], {&row[x], 1});
      visit(row, y, z);
    }
  }
  return counts;
}

}  // namespace eddyline::formats
