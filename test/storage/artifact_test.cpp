#include "ginex/storage/artifact.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

#include "ginex/base/error.hpp"
#include "support/errors.hpp"
#include "support/workspace.hpp"

namespace ginex::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

std::vector<std::uint32_t> counting(std::size_t size) {
  std::vector<std::uint32_t> values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

void write_counting(ArtifactWriter& writer, const std::string& name, std::size_t size) {
  const std::vector<std::uint32_t> values = counting(size);
  ArrayWriter array = writer.start_array(name, npy_type<std::uint32_t>());
  array.append(std::span(values));
  writer.finish(array);
}

void write_sample(const fs::path& folder, std::size_t size, Overwrite overwrite = Overwrite::no) {
  ArtifactWriter writer(folder, "sample", overwrite);
  write_counting(writer, "values.npy", size);
  writer.commit("print", {{"size", size}});
}

}  // namespace

TEST_CASE("an artifact gives back what was written") {
  const TempFolder temp;
  write_sample(temp / "a/", 400'000);
  const Artifact artifact = Artifact::open(temp / "a", "sample");
  CHECK(artifact.array("values.npy").read_all<std::uint32_t>() == counting(400'000));
  CHECK(artifact.array("values.npy").header().data_offset == kPageBytes);
  CHECK(artifact.details().at("size") == 400'000);
  CHECK_NOTHROW(artifact.verify());
  CHECK_THROWS_AS(Artifact::open(temp / "a", "dataset"), InputError);
}

TEST_CASE("an unfinished artifact leaves nothing, and keeps a second writer out") {
  const TempFolder temp;
  {
    ArtifactWriter writer(temp / "a", "sample", Overwrite::no);
    write_counting(writer, "values.npy", 3);
    CHECK_THAT(message_of<UsageError>([&] { write_sample(temp / "a", 1); }),
               ContainsSubstring("another process"));
    CHECK_FALSE(fs::exists(temp / "a"));
  }
  CHECK(fs::is_empty(temp.path()));
}

TEST_CASE("an artifact whose staging folder was removed is never committed") {
  const TempFolder temp;
  ArtifactWriter writer(temp / "a", "sample", Overwrite::no);
  write_counting(writer, "values.npy", 3);
  fs::remove_all(writer.staging_folder());
  write_counting(writer, "more.npy", 3);
  CHECK_THROWS_AS(writer.commit("print", {}), RunError);
  CHECK_FALSE(fs::exists(temp / "a"));
}

TEST_CASE("replacing needs leave, and removes only what ginex wrote") {
  const TempFolder temp;
  write_sample(temp / "a", 5);
  write_file(temp / "a/notes/mine.txt", "keep");
  CHECK_THAT(message_of<UsageError>([&] { write_sample(temp / "a", 6); }),
             ContainsSubstring("--force"));
  write_sample(temp / "a", 6, Overwrite::yes);
  CHECK(Artifact::open(temp / "a").array("values.npy").size() == 6);
  CHECK(read_file(temp / "a/notes/mine.txt") == "keep");
  CHECK_THROWS_AS(write_sample(temp / "a/notes", 1, Overwrite::yes), UsageError);
  CHECK(std::distance(fs::directory_iterator(temp.path()), {}) == 1);
}

TEST_CASE("any flipped bit or lost byte is noticed") {
  const TempFolder temp;
  write_sample(temp / "a", 10);
  for (const char* name : {"manifest.json", "values.npy"}) {
    const fs::path path = temp / "a" / name;
    const std::string whole = read_file(path);
    const auto put = [&](const std::string& text) {
      File::create(path).write(0, std::as_bytes(std::span(text)));
    };
    for (std::size_t at = 0; at < whole.size(); at += 1 + whole.size() / 400) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 8)));
      put(damaged);
      REQUIRE_THROWS_AS(Artifact::open(temp / "a").verify(), InputError);
    }
    put(whole.substr(0, whole.size() - 1));
    CHECK_THAT(message_of<InputError>([&] { Artifact::open(temp / "a"); }),
               ContainsSubstring(name));
    put(whole);
  }
}

TEST_CASE("a later format version is refused by name") {
  const TempFolder temp;
  write_file(temp / "a/manifest.json", R"({"format_version": 99})");
  CHECK_THAT(message_of<InputError>([&] { Artifact::open(temp / "a"); }),
             ContainsSubstring("version 99"));
}

TEST_CASE("a .npy header is read as NumPy and Python 2 wrote them") {
  const auto parse = [](const std::string& dict) {
    std::string bytes =
        std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(dict.size()) + '\0' + dict;
    const TempFolder temp;
    write_file(temp / "x.npy", bytes + std::string(48, '\0'));
    return read_npy_header(File::open(temp / "x.npy"));
  };
  const NpyHeader header = parse("{'descr': '>i8', 'fortran_order': True, 'shape': (2L, 3L), }");
  CHECK(header.type == NpyType{.kind = 'i', .bytes = 8, .big_endian = true});
  CHECK(header.shape == Shape{2, 3});
  CHECK(header.fortran_order);
  for (const char* dict : {
           "{'descr': '|O', 'fortran_order': False, 'shape': (2,), }",
           "{'descr': '<f4', 'fortran_order': False, 'shape': (13,), }",
           "{'descr': '<f4', 'fortran_order': False, 'shape': (4294967296, 4294967296), }",
           "{'descr': '<f4', 'fortran_order': False, 'shape': (2, }",
       }) {
    CHECK_THROWS_AS(parse(dict), InputError);
  }
}

}  // namespace ginex::test
