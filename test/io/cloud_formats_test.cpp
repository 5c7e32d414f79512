#include <algorithm>
#include <array>
#include <cmath>

#include "sightline/io/cloud.hpp"
#include "test/io/cloud_files.hpp"
#include "test/io/numpy_files.hpp"
#include "test/io/scratch_folder.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"
#include "test/support/test_data.hpp"

namespace sightline::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using Floats = std::vector<float>;
using Names = std::vector<std::string>;

const std::string xyz = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1";
const std::string ply_xyz = "property float x\nproperty float y\nproperty float z\n";

template <class... Values>
std::string big_endian(Values... values) {
  const auto reversed = [](const std::string& bytes) {
    return std::string(bytes.rbegin(), bytes.rend());
  };
  return (reversed(packed(values)) + ...);
}

std::string ply(const std::string& format, const std::string& elements, const std::string& data) {
  return "ply\nformat " + format + " 1.0\ncomment a test\n" + elements + "end_header\n" + data;
}

std::string structured_npy(const std::string& fields, const std::string& shape,
                           const std::string& data) {
  const std::string header =
      "{'descr': [" + fields + "], 'fortran_order': False, 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\x02\x00", 8) + packed(static_cast<std::uint32_t>(header.size())) +
         header + data;
}

class CloudFile : public testing::Test {
 protected:
  io::PointCloud read(const std::string& name, const std::string& content,
                      const io::CloudOptions& options = {}) const {
    return value_of(io::read_cloud(folder.write(name, content), options));
  }

  /// Also that the refusal took next to no memory.
  void expect_refusal(const std::string& name, const std::string& content,
                      const std::string& message) const {
    const std::filesystem::path path = folder.write(name, content);
    const AllocationCounter allocations;
    const Result<io::PointCloud> cloud = io::read_cloud(path);
    EXPECT_LT(allocations.bytes(), 1 << 20) << message;
    EXPECT_THAT(cloud.status().message(), testing::StartsWith(path.native() + ": "));
    EXPECT_THAT(cloud.status().message(), testing::HasSubstr(message));
  }

  ScratchFolder folder;
};

TEST_F(CloudFile, PcdFieldsAreFoundByNamePastPadding) {
  const std::string layout =
      "FIELDS x y z _ intensity _\nSIZE 4 4 4 1 4 1\nTYPE F F F U F U\nCOUNT 1 1 1 4 1 12";
  const std::string gap(12, 'p');
  const std::string records =
      packed(1.F, 2.F, 3.F, -1, 128.F) + gap + packed(4.F, 5.F, 6.F, -1, 7.F) + gap;
  const std::string positions = packed(1.F, 4.F, 2.F, 5.F, 3.F, 6.F);
  const std::string zeros = " 0 0 0 0 0 0 0 0 0 0 0 0\n";
  const std::string padded_text = "1 2 3 0 0 0 0 128" + zeros + "4 5 6 0 0 0 0 7" + zeros;
  const std::string padded_planes = positions + packed(-1, -1, 128.F, 7.F) + gap + gap;
  for (const std::string& file :
       {pcd(layout, 2, "binary", records + std::string(4000, '\0')),
        pcd(layout, 2, "ascii", "1 2 3 128\n4 5 6 7"), pcd(layout, 2, "ascii", padded_text),
        pcd(layout, 2, "binary_compressed", lzf_block(positions + packed(128.F, 7.F)) + "end"),
        pcd(layout, 2, "binary_compressed", lzf_block(padded_planes))}) {
    const io::PointCloud cloud = read("a.PCD", file);
    EXPECT_EQ(cloud.fields, (Names{"x", "y", "z", "intensity"}));
    EXPECT_EQ(cloud.values, (Floats{1, 2, 3, 128, 4, 5, 6, 7}));
    EXPECT_EQ(cloud.source.ignored_bytes, 0);
    EXPECT_THAT(cloud.source.ignored_fields, ElementsAre());
  }
}

TEST_F(CloudFile, PcdEncodingsAgreeOnAnyTypesOrderAndCounts) {
  const std::string layout =
      "FIELDS t Intensity z y x n rgb\nSIZE 8 1 2 8 8 4 4\nTYPE F U I F F F U\nCOUNT 1 1 1 1 1 2 1";
  constexpr int kPoints = 5000;  // Several blocks, and several reads.
  std::string text;
  std::string records;
  std::array<std::string, 7> planes;
  Floats expected;
  for (int i = 0; i < kPoints; ++i) {
    const auto x = static_cast<float>(i);
    const std::array<std::string, 7> point{packed(1700000001.5),     packed(std::uint8_t{200}),
                                           packed(std::int16_t{-3}), packed(5400000.125),
                                           packed(double{x}),        packed(0.5F, -x),
                                           packed(0xFF102030U)};
    for (std::size_t field = 0; field < point.size(); ++field) {
      records += point[field];
      planes[field] += point[field];
    }
    text += "1700000001.5 200\t-3 5400000.125 +" + std::to_string(i) + " 5e-1 -" +
            std::to_string(i) + " 4279246896 \r\n";
    expected.insert(expected.end(), {x, 5400000, -3, 200, 1.7e9F, 0.5F, -x, 16, 32, 48});
  }
  std::string all_planes;
  for (const std::string& plane : planes) all_planes += plane;
  for (const std::string& file :
       {pcd(layout, kPoints, "ascii", text), pcd(layout, kPoints, "binary", records),
        pcd(layout, kPoints, "binary_compressed", lzf_block(all_planes))}) {
    const io::PointCloud cloud = read("a.pcd", file);
    EXPECT_EQ(cloud.fields,
              (Names{"x", "y", "z", "intensity", "t", "n_0", "n_1", "red", "green", "blue"}));
    EXPECT_TRUE(cloud.values == expected) << cloud.source.format;
    EXPECT_THAT(cloud.source.rounding, ElementsAre(0, 0.125, 0, 0, 1.5, 0, 0, 0, 0, 0));
    EXPECT_EQ(cloud.source.intensity_field, "Intensity");
  }
}

TEST_F(CloudFile, PcdHeadersMayBeOldSparseOrOrganised) {
  const io::PointCloud cloud =
      read("a.pcd",
           "\xEF\xBB\xBF# c\r\nVERSION .7\r\n\r\nFIELDS x y z # metres\r\nWIDTH 1\r\nHEIGHT 2\r\n"
           "DATA ascii\r\nnan NaN -nan\r\n\r\n1e-50 2 inf\r\n\r\n");
  ASSERT_EQ(cloud.size(), 2);
  EXPECT_TRUE(std::isnan(cloud.values[0]) && std::isnan(cloud.values[2]));
  EXPECT_EQ(Floats(cloud.values.begin() + 3, cloud.values.end()), (Floats{0, 2, INFINITY}));
  EXPECT_EQ(cloud.source.rows, 2);
  for (const char* encoding : {"ascii", "binary", "binary_compressed"}) {
    EXPECT_EQ(read("a.pcd", pcd(xyz, 0, encoding, "")).size(), 0);
  }
}

TEST_F(CloudFile, NoOtherFieldIsTakenForAMissingIntensity) {
  const std::string file = pcd("FIELDS x y z rgb ring\nSIZE 4 4 4 4 2\nTYPE F F F F U", 1, "ascii",
                               "1 2 3 4.2108e+06 9");
  const io::PointCloud cloud = read("a.pcd", file);
  EXPECT_EQ(cloud.values, (Floats{1, 2, 3, 128, 128, 224, 9}));
  EXPECT_FALSE(cloud.has_intensity());
  EXPECT_EQ(cloud.view().field_count, 3);
  EXPECT_EQ(cloud.view().step, 28);

  const io::PointCloud filled = read("a.pcd", file, {4, 0.5F});
  EXPECT_EQ(filled.values, (Floats{1, 2, 3, 0.5F, 128, 128, 224, 9}));
  EXPECT_EQ(filled.view().field_count, 8);
  EXPECT_EQ(filled.source.intensity_field, "");
  EXPECT_EQ(read("a.bin", packed(1.F, 2.F, 3.F), {3, 7.F}).values, (Floats{1, 2, 3, 7}));
}

TEST_F(CloudFile, IntensityComesBeforeItsOtherNames) {
  const auto chosen = [&](const std::string& names) {
    return read("a.pcd", pcd("FIELDS x y z " + names, 1, "ascii", "1 2 3 4 5")).values[3];
  };
  EXPECT_EQ(chosen("reflectivity intensity"), 5);
  EXPECT_EQ(chosen("tag REFLECTIVITY"), 5);
}

TEST_F(CloudFile, WhatIsNotReadIsReported) {
  const io::PointCloud cloud = read(
      "a.pcd", pcd("FIELDS fpfh x y z ring\nCOUNT 33 1 1 1 1", 1, "binary",
                   std::string(132, '\0') + packed(1.F, 2.F, 3.F, 4.F) + std::string(148, 'a')));
  EXPECT_EQ(cloud.values, (Floats{1, 2, 3, 4}));
  EXPECT_THAT(cloud.source.ignored_fields, ElementsAre("fpfh"));
  EXPECT_EQ(cloud.source.ignored_bytes, 148);
  EXPECT_EQ(read("a.pcd", pcd(xyz, 1, "ascii", "1 2 3\n4 5 6\n")).source.ignored_bytes, 6);
  EXPECT_THAT(read("a.pcd", pcd(xyz, 1, "ascii", "1 5400000.2 3")).source.rounding,
              ElementsAre(0, DoubleNear(0.2, 1e-6), 0));

  EXPECT_THAT(
      read("a.npy", npy("<u4", "(1, 3)", packed(1U, 16777217U, 4294967293U))).source.rounding,
      ElementsAre(0, 1, 3));

  const io::PointCloud wide = read("a.npy", npy("|u1", "(1, 18)", std::string(18, '\1')));
  EXPECT_EQ(wide.values, Floats(16, 1));
  EXPECT_THAT(wide.source.ignored_fields, ElementsAre("value17", "value18"));
}

TEST_F(CloudFile, PlyEncodingsAgreePastOtherElementsAndLists) {
  const std::string elements =
      "element camera 1\nproperty short a\nelement face 2\nproperty list uchar int corners\n"
      "element vertex 2\nproperty uint8 ring\nproperty double x\nproperty list ushort short near\n"
      "property float32 y\nproperty int z\nproperty float scalar_Intensity\n"
      "element edge 1\nproperty int b\n";
  const auto data = [](auto pack) {
    return pack(std::int16_t{9}, std::uint8_t{2}, 0, 1, std::uint8_t{0}) +
           pack(std::uint8_t{17}, 1.0, std::uint16_t{1}, std::int16_t{8}, 2.F, -3, 0.5F) +
           pack(std::uint8_t{18}, 4.0, std::uint16_t{0}, 5.F, 6, 200.F, 99);
  };
  for (const std::string& file :
       {ply("ascii", elements, "9\n2 0 1\n0\n17 1 1 8 2 -3 0.5\r\n18 4 0 5 6 200\n99\n"),
        ply("binary_little_endian", elements, data([](auto... v) { return packed(v...); })),
        ply("binary_big_endian", elements, data([](auto... v) { return big_endian(v...); }))}) {
    const io::PointCloud cloud = read("a.ply", file);
    EXPECT_EQ(cloud.fields, (Names{"x", "y", "z", "intensity", "ring"}));
    EXPECT_EQ(cloud.values, (Floats{1, 2, -3, 0.5F, 17, 4, 5, 6, 200, 18}));
    EXPECT_THAT(cloud.source.ignored_fields, ElementsAre("near"));
    EXPECT_EQ(cloud.source.ignored_bytes, 0);
  }
}

TEST_F(CloudFile, NpyArraysMayHaveAnyNumberTypeAndOrder) {
  for (const std::string& file :
       {npy("<f4", "(2, 3)", packed(1.F, 2.F, 3.F, 4.F, 5.F, 6.F)),
        npy(">f8", "(2, 3)", big_endian(1., 4., 2., 5., 3., 6.), "True"),
        npy(">i4", "(2, 3)", big_endian(1, 2, 3, 4, 5, 6)), npy("|u1", "(2, 3)", "\1\2\3\4\5\6"),
        npy("<f2", "(2, 3)",
            bytes_of<std::uint16_t>({0x3C00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600}))}) {
    EXPECT_EQ(read("a.npy", file).values, (Floats{1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(value_of(io::npy_columns(folder / "a.npy")), 3);
  }
}

TEST_F(CloudFile, NpyFieldsAreFoundByName) {
  const io::PointCloud cloud = read(
      "a.npy", structured_npy("('shape', '<i2', (2,)), ('', '|V3'), ('tag', '<U1'), ('i', '|u1'), "
                              "('z', '>f4'), ('y', '<f8'), ('x', '<f4')",
                              "(1, 1)",
                              packed(std::int16_t{7}, std::int16_t{8}) + "...abcd\xC8" +
                                  big_endian(3.F) + packed(2.0, 1.F)));
  EXPECT_EQ(cloud.fields, (Names{"x", "y", "z", "intensity", "shape_0", "shape_1"}));
  EXPECT_EQ(cloud.values, (Floats{1, 2, 3, 200, 7, 8}));
  EXPECT_THAT(cloud.source.ignored_fields, ElementsAre("tag"));
  EXPECT_EQ(value_of(io::npy_columns(folder / "a.npy")), 0);
}

TEST_F(CloudFile, TruncationNamesBothSizes) {
  for (const auto& [name, whole] :
       {std::pair{"a.pcd", pcd(xyz, 2, "binary", std::string(24, 'a'))},
        {"a.pcd", pcd(xyz, 2, "binary_compressed", lzf_block(std::string(24, 'a')))},
        {"a.ply", ply("binary_big_endian", "element vertex 2\n" + ply_xyz, std::string(24, 'a'))},
        {"a.npy", npy("<f4", "(2, 3)", std::string(24, 'a'))}}) {
    expect_refusal(name, whole.substr(0, whole.size() - 1),
                   "size is " + std::to_string(whole.size() - 1) + " bytes, expected at least " +
                       std::to_string(whole.size()));
    for (std::size_t size = 0; size < whole.size(); size += 7) {
      expect_refusal(name, whole.substr(0, size), "");
    }
  }
  expect_refusal("a.pcd", pcd(xyz, 2, "ascii", "1.25 2.25 3.25\n"), "hold 1 points, expected 2");
}

TEST_F(CloudFile, HugeClaimsAreRefusedBeforeAllocating) {
  for (const std::int64_t points : {std::int64_t{1'000'000'000}, io::kMaxCloudPoints}) {
    const std::string count = std::to_string(points);
    const std::string message = points > io::kMaxCloudPoints
                                    ? "1000000000 points, expected at most 50000000"
                                    : "it is truncated";
    for (const char* encoding : {"ascii", "binary", "binary_compressed"}) {
      expect_refusal("a.pcd", pcd(xyz, points, encoding, "1 2 3\n"), message);
    }
    std::string vertices = "element vertex " + count;
    vertices += "\nproperty list uchar int a\n" + ply_xyz;
    for (const char* format : {"ascii", "binary_little_endian"}) {
      expect_refusal("a.ply", ply(format, vertices, "0 1 2 3\n"), message);
    }
    expect_refusal("a.npy", npy("<f4", "(" + count + ", 4)", "abcd", "True"), message);
  }
  const auto block = [](std::uint32_t unpacked) { return packed(4U, unpacked) + "abcd"; };
  const std::string compressed = "binary_compressed";
  expect_refusal("a.pcd", pcd(xyz, 1, compressed, block(4'000'000'000)), "expected 12 for its 1");
  expect_refusal("a.pcd", pcd(xyz, 50'000'000, compressed, block(600'000'000)), "damaged");
  expect_refusal(
      "a.pcd", pcd("FIELDS x y z n\nCOUNT 1 1 1 17", 50'000'000, compressed, block(4'000'000'000)),
      "unpack to 4000000000 bytes, expected at most 1073741824");
  expect_refusal("a.pcd", pcd("FIELDS x y z n\nCOUNT 1 1 1 4000000000", 1, "binary", ""),
                 "a point has 16000000012 bytes");
  expect_refusal("a.pcd", std::string(1 << 19, 'a'), "expected it to end within 262144 bytes");
}

TEST_F(CloudFile, DamageIsNamed) {
  expect_refusal("a.pcd", "ply\n", "line 1 starts with \"ply\"");
  expect_refusal("a.pcd", pcd("FIELDS x y", 0, "ascii", ""),
                 "\"x y\", expected exactly one named z");
  expect_refusal("a.pcd", pcd("FIELDS x x y z", 0, "ascii", ""), "exactly one named x");
  expect_refusal("a.pcd", pcd(xyz + "\nSIZE 4 4", 0, "ascii", ""), "SIZE has 2 values");
  expect_refusal("a.pcd", pcd(xyz + "\nSIZE 4 4 3", 0, "ascii", ""),
                 R"("z" has TYPE "F" and SIZE)");
  expect_refusal("a.pcd", xyz + "\nWIDTH 2\nHEIGHT 2\nPOINTS 3\nDATA ascii\n", "3, expected 4");
  expect_refusal("a.pcd", pcd(xyz, -1, "ascii", ""), "WIDTH is \"-1\"");
  expect_refusal("a.pcd", pcd(xyz, 1, "zip", ""), "DATA is \"zip\"");
  expect_refusal("a.pcd", pcd(xyz, 1, "ascii", "1 2,5 3"), R"(line 12: field "y" is "2,5")");
  expect_refusal("a.pcd", pcd(xyz, 1, "ascii", "1 2 3 4"), "has 4 values, expected 3");
  expect_refusal("a.pcd", pcd(xyz, 1, "binary_compressed", packed(4U, 12U, -1)), "damaged");
  expect_refusal("a.ply", ply("ascii", "element face 0\n", ""), "no element \"vertex\"");
  expect_refusal("a.ply", ply("ascii", "element vertex 1\nproperty real x\n", ""), "line 5 is");
  expect_refusal("a.npy", npy("<f4", "(4, 2000)", ""), "shape is [4, 2000]");
  expect_refusal("a.npy", npy("<c8", "(0, 3)", ""), "the dtype is \"<c8\"");
  expect_refusal("a.npy", structured_npy("('x', '|O')", "(1,)", ""), "without objects");
}

TEST_F(CloudFile, AnArrayWithARowForEachFieldIsNotTakenForAFewPoints) {
  expect_refusal("a.npy", npy("|u1", "(4, 500)", std::string(2000, '\1')),
                 "shape is [4, 500], expected a row for each point, such as [500, 4]; save the "
                 "array's transpose");
  EXPECT_EQ(read("a.npy", npy("|u1", "(4, 32)", std::string(128, '\1'))).size(), 4);
  EXPECT_EQ(read("a.npy", npy("|u1", "(17, 500)", std::string(8500, '\1'))).size(), 17);
}

TEST_F(CloudFile, AMessageCutsLongTextBetweenCharacters) {
  const std::string start(58, 'a');
  expect_refusal("a.pcd", start + "€\n", "starts with \"" + start + "...\", expected");
}

/// The table has what PCL reads: the points, the finite ones, and the means of those.
TEST(RecordedClouds, ReadAsPclReadsThem) {
  SKIP_WITHOUT_TEST_DATA();
  const std::filesystem::path clouds = test_data_folder() / "data/clouds";
  std::string table = content_of(clouds / "expected.csv");
  std::replace(table.begin(), table.end(), ',', ' ');
  std::istringstream rows(table.substr(table.find('\n') + 1));
  int files = 0;
  for (std::string row; std::getline(rows, row); ++files) {
    std::istringstream cells(row);
    std::string name;
    std::int64_t points = 0;
    std::int64_t finite = 0;
    cells >> name >> points >> finite;
    const io::PointCloud cloud = value_of(io::read_cloud(clouds / name));
    EXPECT_EQ(cloud.size(), points) << name;
    EXPECT_EQ(cloud.source.ignored_bytes, 0) << name;
    std::vector<double> means(cloud.has_intensity() ? 4 : 3);
    std::int64_t counted = 0;
    for (std::size_t at = 0; at < cloud.values.size(); at += cloud.fields.size()) {
      const float* const point = &cloud.values[at];
      if (!std::isfinite(point[0] + point[1] + point[2])) continue;
      ++counted;
      for (std::size_t i = 0; i < means.size(); ++i)
        means[i] += point[i] / static_cast<double>(finite);
    }
    EXPECT_EQ(counted, finite) << name;
    std::vector<double> expected;
    for (double mean = 0; cells >> mean;) expected.push_back(mean);
    EXPECT_THAT(means, testing::Pointwise(DoubleNear(1e-5), expected)) << name;
  }
  EXPECT_GE(files, 7);
}

}  // namespace
}  // namespace sightline::test
