#include "io/vtk.hpp"

#include <fmt/format.h>

#include <cmath>
#include <deque>

#include "grid/boxes.hpp"
#include "grid/slabs.hpp"
#include "io/xml.hpp"

namespace eddyline {
namespace {

/// The attributes that tell a viewer what to show first.
std::string active_arrays(std::span<const DataArray> arrays) {
  std::string attributes;
  for (const auto& [role, components] : {std::pair{"Scalars", 1}, std::pair{"Vectors", 3}}) {
    const auto first = std::ranges::find(arrays, components, &DataArray::components);
    if (first != arrays.end()) attributes += fmt::format(" {}=\"{}\"", role, xml_escaped(first->name));
  }
  return attributes;
}

std::string extent_of(const Box& points) {
  const auto& [first, end] = points;
  return fmt::format("{} {} {} {} {} {}", first[0], end[0] - 1, first[1], end[1] - 1, first[2], end[2] - 1);
}

std::string extent_of(const FieldLayout& layout) {
  Box points = shifted(Box{{}, layout.points}, layout.skipped);
  for (int axis = 0; axis < layout.cell_dimensions; ++axis) ++points.end[axis];
  return extent_of(points);
}

std::string image_attributes(const FieldLayout& layout) {
  const Vec3& origin = layout.first_point;
  return fmt::format(R"(WholeExtent="{0}" Origin="{1} {2} {3}" Spacing="{4} {4} {4}")", extent_of(layout),
                     origin[0], origin[1], origin[2], layout.spacing);
}

std::string vti_head(const FieldLayout& layout, std::span<const Index> offsets) {
  return vtk_head(
      "ImageData", image_attributes(layout), layout.time,
      fmt::format(R"(<Piece Extent="{0}">
      <{3}{1}>
{2}      </{3}>
    </Piece>)",
                  extent_of(layout), active_arrays(layout.arrays), array_tags(layout.arrays, offsets),
                  layout.cell_dimensions > 0 ? "CellData" : "PointData"));
}

/// The arrays that give a surface its shape: points, connectivity and offsets.
std::array<DataArray, 3> shape_arrays(const SurfaceData& surface) {
  return {{{"points", 3, surface.point_type},
           {"connectivity", 1, NumberType::uint32},
           {"offsets", 1, NumberType::uint32}}};
}

/// The offsets are those of the shape's arrays, and then of the others.
std::string vtp_head(const SurfaceData& surface, std::span<const Index> offsets) {
  const auto shape = shape_arrays(surface);
  return vtk_head("PolyData", "", surface.time,
                  fmt::format(R"(<Piece NumberOfPoints="{0}" NumberOf{1}="{2}">
      <Points>
{3}      </Points>
      <{1}>
{4}      </{1}>
      <CellData{5}>
{6}      </CellData>
    </Piece>)",
                              surface.points.size(), surface.corners == 2 ? "Lines" : "Polys",
                              surface.connectivity.size() / surface.corners,
                              array_tags(std::span(shape).first(1), offsets),
                              array_tags(std::span(shape).subspan(1), offsets.subspan(1)),
                              active_arrays(surface.arrays), array_tags(surface.arrays, offsets.subspan(3))));
}

/// Writes each array of the rows in turn, and notes where the next will start.
void append_arrays(File& file, std::span<const DataArray> arrays, std::span<const double> rows,
                   std::vector<Index>& offsets) {
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Index bytes = std::ssize(rows) / row_width(arrays) * arrays[i].bytes_a_tuple();
    CompressedArray array(file, bytes);
    pack(arrays, i, rows, array.extend(bytes));
    offsets.push_back(offsets.back() + array.finish());
  }
}

void append_shape(File& file, const SurfaceData& surface, std::vector<Index>& offsets) {
  const auto shape = shape_arrays(surface);
  std::vector<double> numbers;
  for (const Vec3& point : surface.points) numbers.insert(numbers.end(), point.begin(), point.end());
  append_arrays(file, {&shape[0], 1}, numbers, offsets);
  numbers.assign(surface.connectivity.begin(), surface.connectivity.end());
  append_arrays(file, {&shape[1], 1}, numbers, offsets);
  numbers.resize(numbers.size() / surface.corners);
  for (Index i = 0; i < std::ssize(numbers); ++i) numbers[i] = static_cast<double>((i + 1) * surface.corners);
  append_arrays(file, {&shape[2], 1}, numbers, offsets);
}

void conclude(AtomicFile& file, const std::string& head) {
  file.write(vtk_tail());
  file.seek(0);
  file.write(head);
  file.commit();
}

}  // namespace

std::vector<Box> FieldLayout::pieces() const {
  constexpr int kUsualWidth = 5;
  return slabs({{}, points}, kSlabCells * kUsualWidth / std::max(row_width(arrays), kUsualWidth));
}

void write_vti(const std::filesystem::path& path, const FieldLayout& layout, const FieldSource& source) {
  const std::size_t count = layout.arrays.size();
  std::vector<Index> offsets(count + 1);
  AtomicFile file(path);
  file.write(vti_head(layout, offsets));
  // The format keeps each array in one piece, so the later ones wait on disk while the first is written.
  std::deque<File> waiting;
  std::vector<CompressedArray> arrays;
  arrays.reserve(count);
  for (const DataArray& array : layout.arrays) {
    File& target = arrays.empty() ? file : waiting.emplace_back(File::scratch_for(path));
    arrays.emplace_back(target, Box{{}, layout.points}.size() * array.bytes_a_tuple());
  }

  std::vector<double> rows;
  for (const Box& piece : layout.pieces()) {
    rows.resize(piece.size() * row_width(layout.arrays));
    source(piece, rows);
    for (std::size_t i = 0; i < count; ++i)
      pack(layout.arrays, i, rows, arrays[i].extend(piece.size() * layout.arrays[i].bytes_a_tuple()));
  }
  for (std::size_t i = 0; i < count; ++i) offsets[i + 1] = offsets[i] + arrays[i].finish();
  for (File& array : waiting) file.write_contents_of(array);
  conclude(file, vti_head(layout, offsets));
}

void write_pvti(const std::filesystem::path& path, const FieldLayout& whole,
                std::span<const FieldPiece> pieces) {
  std::string text = fmt::format("<PPointData{}>\n", active_arrays(whole.arrays));
  for (const DataArray& array : whole.arrays)
    text += fmt::format("      <PDataArray {}/>\n", array.attributes());
  text += "    </PPointData>";
  for (const auto& [points, name] : pieces)
    text += fmt::format("\n    <Piece Extent=\"{}\" Source=\"{}\"/>", extent_of(points), xml_escaped(name));
  write_file(path, vtk_xml("PImageData", image_attributes(whole), whole.time, text) + "</VTKFile>\n");
}

void write_vthb(const std::filesystem::path& path, const FieldLayout& coarsest,
                std::span<const FieldBlock> blocks) {
  const bool is_flat = coarsest.cell_dimensions == 2;
  const Vec3& origin = coarsest.first_point;
  std::string text = fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="vtkOverlappingAMR" version="1.1" byte_order="LittleEndian" header_type="UInt64">
  <vtkOverlappingAMR origin="{} {} {}" grid_description="{}">
)",
                                 origin[0], origin[1], origin[2], is_flat ? "XY" : "XYZ");
  for (int level = 0; level <= blocks.back().level; ++level) {
    text += fmt::format("    <Block level=\"{0}\" spacing=\"{1} {1} {1}\">\n", level,
                        std::ldexp(coarsest.spacing, -level));
    for (int index = 0; FieldBlock block : blocks) {
      if (block.level != level) continue;
      if (is_flat) block.cells.end[2] = 0;
      text += fmt::format("      <DataSet index=\"{}\" amr_box=\"{}\" file=\"{}\"/>\n", index++,
                          extent_of(block.cells), xml_escaped(block.name));
    }
    text += "    </Block>\n";
  }
  write_file(path, text + "  </vtkOverlappingAMR>\n</VTKFile>\n");
}

void write_vtp(const std::filesystem::path& path, const SurfaceData& surface) {
  AtomicFile file(path);
  file.write(vtp_head(surface, std::vector<Index>(3 + surface.arrays.size())));
  std::vector<Index> offsets{0};
  append_shape(file, surface, offsets);
  append_arrays(file, surface.arrays, surface.rows, offsets);
  conclude(file, vtp_head(surface, offsets));
}

void write_pvd(const std::filesystem::path& path, std::span<const TimedFile> files) {
  std::string text =
      "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n  <Collection>\n";
  for (const auto& [time, name] : files) {
    text += fmt::format("    <DataSet timestep=\"{}\" part=\"0\" file=\"{}\"/>\n", time, xml_escaped(name));
  }
  write_file(path, text + "  </Collection>\n</VTKFile>\n");
}

}  // namespace eddyline
