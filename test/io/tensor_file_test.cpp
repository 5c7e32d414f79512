#include "sightline/io/tensor_file.hpp"

#include <cstring>

#include "test/io/numpy_files.hpp"
#include "test/io/scratch_folder.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using testing::ElementsAre;

template <class T>
std::vector<T> stored_values(const NamedTensor& named) {
  EXPECT_EQ(named.tensor.type, data_type_of<T>());
  const auto* const values = static_cast<const T*>(named.tensor.data);
  return {values, values + element_count(named.tensor.shape)};
}

class TensorFileTest : public testing::Test {
 protected:
  Result<io::TensorFile> read(const ZipEntries& entries, const std::vector<std::string>& names = {},
                              int method = ZIP_CM_STORE) const {
    return io::read_tensors(write_zip(folder / "a.npz", entries, method), {names});
  }

  /// An archive of one deflated array of `held` bytes, whose headers all say that it has `stated`.
  std::filesystem::path lying_archive(std::uint32_t stated, std::size_t held) const {
    const std::string header = npy("|i1", "(" + std::to_string(stated) + ",)", "");
    std::string bytes = content_of(
        write_zip(folder / "a.npz", {{"a.npy", header + std::string(held, 0)}}, ZIP_CM_DEFLATE));
    const auto size = static_cast<std::uint32_t>(header.size() + stated);
    std::memcpy(&bytes[22], &size, sizeof(size));
    std::memcpy(&bytes[bytes.rfind("PK\x01\x02") + 24], &size, sizeof(size));
    return folder.write("a.npz", bytes);
  }

  ScratchFolder folder;
  const std::string floats = npy("<f4", "(1, 2)", bytes_of(std::vector<float>{1.5, -2}));
};

TEST_F(TensorFileTest, ReadsStoredAndDeflatedArraysOfEachKind) {
  const ZipEntries entries{
      {"single.npy", floats},
      {"double.npy", npy("<f8", "(2, 2)", bytes_of(std::vector<double>{0.1, 2, 3, 4}), "True")},
      {"head/bytes.npy", npy("|i1", "(3,)", "\x01\xFF\x80")},
      {"half.npy", npy("<f2", "()", bytes_of(std::vector{to_float16(3)}))},
      {"none.npy", npy("<f4", "(0, 4)", "")}};
  for (const int method : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
    const io::TensorFile file = value_of(read(entries, {}, method));
    const HeadTensors& tensors = file.tensors();
    ASSERT_EQ(tensors.size(), 5);
    EXPECT_THAT(stored_values<float>(tensors[0]), ElementsAre(1.5, -2));
    EXPECT_EQ(tensors[0].tensor.strides, (Dims{2, 1}));
    EXPECT_THAT(stored_values<float>(tensors[1]), ElementsAre(0.1F, 2, 3, 4));
    EXPECT_EQ(tensors[1].tensor.strides, (Dims{1, 2}));
    EXPECT_EQ(tensors[2].name, "head/bytes");
    EXPECT_THAT(stored_values<std::int8_t>(tensors[2]), ElementsAre(1, -1, -128));
    EXPECT_EQ(to_float(stored_values<Float16>(tensors[3]).at(0)), 3);
    EXPECT_EQ(tensors[4].tensor.shape, (Dims{0, 4}));
  }
}

TEST_F(TensorFileTest, SkipsEntriesOfOtherTypesUnlessTheyAreAskedFor) {
  const ZipEntries entries{{"meta.npy", npy("|O", "()", "pickle")},
                           {"token.npy", npy("<U1", "()", "abcd")},
                           {"big.npy", npy(">f4", "(1,)", "abcd")},
                           {"deep.npy", npy("|i1", "(1,1,1,1,1,1,1,1,1)", "a")},
                           {"notes.txt", "text"},
                           {"a.npy", floats}};
  const io::TensorFile file = value_of(read(entries));
  EXPECT_THAT(file.skipped(), ElementsAre("meta", "token", "big", "deep", "notes.txt"));
  EXPECT_THAT(stored_values<float>(file.tensors().at(0)), ElementsAre(1.5, -2));
  EXPECT_TRUE(failed(read(entries, {"big"}), StatusCode::kUnsupported,
                     "a.npz: array \"big\": the dtype is \">f4\", expected plain little-endian"));
  EXPECT_TRUE(
      failed(read(entries, {"b"}), kInvalid, "no array named \"b\"; the file has \"meta\""));
}

TEST_F(TensorFileTest, LooksOnlyAtTheNamedArrays) {
  const ZipEntries entries{{"short.npy", npy("<f4", "(9,)", "abcd")}, {"a.npy", floats}};
  EXPECT_EQ(value_of(read(entries, {"a"})).tensors().size(), 1);
  EXPECT_TRUE(failed(read(entries), kInvalid, "\"short\": it has 4 bytes of data, expected 36"));
}

TEST_F(TensorFileTest, NamesTheFileAndCauseOfDamage) {
  const std::string whole = content_of(write_zip(folder / "a.npz", {{"a.npy", floats}}));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(failed(io::read_tensors(folder.write("a.npz", whole.substr(0, size))), kInvalid,
                       "a.npz: it is truncated"))
        << size;
  }
  std::string flipped = whole;
  flipped[whole.find(floats) + floats.size() - 1] ^= 1;
  EXPECT_TRUE(failed(io::read_tensors(folder.write("a.npz", flipped)), kInvalid,
                     "array \"a\": it is damaged: CRC error"));
  EXPECT_TRUE(failed(io::read_tensors(folder / "b.npz"), StatusCode::kIoFailure, "b.npz: cannot"));
  EXPECT_TRUE(failed(read({{"a.npy", floats}, {"a", floats}}), kInvalid, "two arrays are named"));
}

TEST_F(TensorFileTest, RefusesFalseOrExcessiveSizes) {
  EXPECT_TRUE(failed(io::read_tensors(lying_archive(100'000, 99'999)), kInvalid, "damaged"));
  EXPECT_TRUE(failed(io::read_tensors(lying_archive(100'000, 100'001)), kInvalid, "damaged"));

  const std::filesystem::path bomb = lying_archive(io::kMaxTensorFileBytes + 1, 100'000);
  const AllocationCounter allocations;
  EXPECT_TRUE(failed(io::read_tensors(bomb), kInvalid, "expected at most 268435456 (256 MiB)"));
  EXPECT_LT(allocations.bytes(), 1 << 20);

  ZipEntries many;
  for (int i = 0; i <= io::kMaxTensorFileEntries; ++i) many.emplace_back(std::to_string(i), "");
  EXPECT_TRUE(failed(read(many), kInvalid, "there are 1025 entries, expected at most 1024"));
}

}  // namespace
}  // namespace sightline::test
