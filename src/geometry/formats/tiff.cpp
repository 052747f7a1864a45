#include <fmt/format.h>

#include "eddyline/error.hpp"
#include "geometry/formats/image_formats.hpp"

#ifdef EDDYLINE_HAS_TIFF
#include <tiffio.h>

#include <bit>
#include <cstring>
#include <memory>

#include "geometry/formats/bytes.hpp"
#include "system/spelling.hpp"

namespace eddyline::formats {
namespace {

constexpr tmsize_t kMostBytesATiffBlock = 1'000'000'000;

/// One file, whose pages are slices along z.
class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path) {
    stored_size(path, "voxels");  // For its messages.
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMostBytesATiffBlock);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, &warning_);
    tiff_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
    require(tiff_ != nullptr);
  }

  /// Adds its pages to those that `counts` has.
  void scan(Index3& counts, const RowVisitor& visit) {
    const Index first = counts[2];
    const Index promised = pages_by_imagej();
    do {
      if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) continue;  // A thumbnail.
      const Index3 own{field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                       counts[2] + 1};
      if (counts[2] > 0 && (own[0] != counts[0] || own[1] != counts[1])) {
        throw InputError(
            fmt::format("slice {} has {} x {} pixels, and the first has {} x {}. Crop them alike.", own[2],
                        own[0], own[1], counts[0], counts[1]));
      }
      check_image_size(counts = own);
      scan_page(counts, visit);
    } while (TIFFReadDirectory(tiff_.get()) != 0);
    require(error_.empty());
    if (counts[2] - first < promised) {
      throw InputError(
          fmt::format("it should hold {} slices, and has pages for {}. Copy it again; or if ImageJ saved "
                      "over 4 GB, save an image sequence or a raw volume.",
                      promised, counts[2] - first));
    }
  }

 private:
  static int note(TIFF* /*tiff*/, void* text, const char* /*module*/, const char* format, va_list arguments) {
    std::array<char, 200> message{};
    std::vsnprintf(message.data(), message.size(), format, arguments);
    *static_cast<std::string*>(text) = message.data();
    return 1;
  }

  void require(bool is_sound) const {
    if (!is_sound)
      throw InputError(fmt::format("it cannot be read as TIFF ({}). Copy or export it again.", error_));
  }

  template <class Type>
  [[nodiscard]] Type field(ttag_t tag) const {
    Type value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  [[nodiscard]] Index pages_by_imagej() const {
    const char* description = "";
    TIFFGetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
    const char* count = std::strstr(description, "\nimages=");
    return count != nullptr ? std::strtoll(count + std::strlen("\nimages="), nullptr, 10) : 0;
  }

  /// Strips are tiles as wide as the page.
  void scan_page(const Index3& counts, const RowVisitor& visit) {
    TIFF* const tiff = tiff_.get();
    const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    using enum SampleType::Kind;
    const SampleType type{format == SAMPLEFORMAT_IEEEFP ? real
                          : format == SAMPLEFORMAT_INT  ? signed_whole
                                                        : whole,
                          bits / 8, std::endian::native == std::endian::big};
    if (field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1)
      throw InputError("it has colours or several channels. Save it in grey, with one.");
    if (bits != 1 && (bits % 8 != 0 || !type.is_known()))
      throw InputError(fmt::format("it has {} bits a pixel. Save it with 8, 16 or 32.", bits));

    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const Index width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : counts[0];
    const Index height = std::min<Index>(
        field<std::uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP), counts[1]);
    const Index size = is_tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    const Index pitch = divide_up(width * bits, 8);
    require(width > 0 && height > 0 && size >= pitch * height);
    const Index across = divide_up(counts[0], width);
    if (size > kMostBytesATiffBlock / across)
      throw InputError("its strips or tiles are over 1 GB. Save it with smaller ones.");
    std::vector<char> blocks(size * across);
    std::vector<double> row(counts[0]);
    for (Index y = 0; y < counts[1]; ++y) {
      for (Index block = 0; block < across; ++block) {
        char* const bytes = &blocks[block * size];
        const auto number = static_cast<std::uint32_t>(y / height * across + block);
        if (y % height == 0)
          require((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number, bytes, size) >= 0);
        const char* const from = bytes + y % height * pitch;
        const auto values = std::span(row).subspan(block * width, std::min(width, counts[0] - block * width));
        if (bits > 1) type.decode(from, values);
        for (std::size_t x = 0; bits == 1 && x < values.size(); ++x)
          values[x] = from[x / 8] >> (7 - x % 8) & 1;
      }
      visit(row, y, counts[2] - 1);
    }
  }

  std::string error_;
  std::string warning_;  ///< Such as of a scanner's own tags. It is not shown.
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

/// In the order of the numbers in their names, so that slice10 follows slice9.
std::vector<std::filesystem::path> slices_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = lower_case(entry.path().filename().string());
    if (!name.starts_with('.') && (name.ends_with(".tif") || name.ends_with(".tiff")))
      files.push_back(entry.path());
  }
  if (files.empty())
    throw InputError("the folder has no .tif file. Name a stack, or a folder of its slices.");
  std::ranges::sort(files, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

}  // namespace

Index3 scan_tiff(const std::filesystem::path& path, const RowVisitor& visit) {
  Index3 counts{};
  if (std::error_code unused; !std::filesystem::is_directory(path, unused)) {
    TiffFile(path).scan(counts, visit);
    return counts;
  }
  for (const std::filesystem::path& slice : slices_in(path)) {
    try {
      TiffFile(slice).scan(counts, visit);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", slice.filename().string(), error.what()));
    }
  }
  return counts;
}

}  // namespace eddyline::formats

#else

eddyline::Index3 eddyline::formats::scan_tiff(const std::filesystem::path& /*path*/,
                                              const RowVisitor& /*visit*/) {
  throw InputError(
      "this build has no libtiff. Save the stack as .npy, as with numpy.save(name, tifffile.imread(stack)).");
}

#endif
