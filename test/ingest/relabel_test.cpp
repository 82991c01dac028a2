#include <catch2/generators/catch_generators.hpp>

#include "ginex/storage/replaced_files.hpp"
#include "support/made_graphs.hpp"
#include "typing.hpp"

namespace ginex::test {
namespace {

struct Relabelling : Typing {
  Relabelling() {
    save({{"e", "src,dst\na,b\nb,c\nc,d\nd,a\n"},
          {"n", "account,x,label,split\na,1,u,train\nb,2,v,train\nc,3,u,valid\nd,4,,\n"},
          {"l", "account,churn\nd,1\nb,1\na,0\n"}});
  }

  Imported first(const std::string& flags = "") {
    return run("--edges e --nodes n --undirected " + flags);
  }
};

TEST_CASE_METHOD(Relabelling,
                 "new labels keep the splits and share the other files, which outlast the source") {
  const Imported old = first(GENERATE("", "--dtype int8"));
  const Imported graph = run(old.folder() + " --labels l");
  CHECK(graph.labels == Floats{0, 1, kUnlabelled, 1});
  CHECK(graph.splits == std::array<Rows, 3>{{{0, 1}, {}, {}}});
  CHECK_THAT(graph.summary, ContainsSubstring("1 label(s) are on nodes that are in none"));
  CHECK(graph.info.fingerprints.features == old.info.fingerprints.features);
  CHECK(graph.info.fingerprints.topology == old.info.fingerprints.topology);
  CHECK(std::filesystem::hard_link_count(graph.folder() + "/features.npy") == 2);
  {
    const ReplacedFiles replaced(graph.folder());
    CHECK_NOTHROW(Dataset::open(old.folder()));
    CHECK_THROWS_AS(File::open(graph.folder() + "/features.npy"), UsageError);
  }
  std::filesystem::remove_all(old.folder());
  CHECK(stored_features(Dataset::open(graph.folder())) == Floats{1, 2, 3, 4});
  save({{"n", "account,x,churn\na,1,1\nb,2,0\nc,3,0\nd,4,0\n"}});
  CHECK(run("--edges e --nodes n --like " + graph.folder()).labels == Floats{1, 0, 0, 0});
}

TEST_CASE_METHOD(Relabelling, "new splits keep the labels") {
  save({{"train", "c\nb\n"}});
  const Imported old = first();
  const Imported graph = run(old.folder() + " --train train");
  CHECK(graph.splits[0] == Rows{1, 2});
  CHECK(graph.info.fingerprints.labels == old.info.fingerprints.labels);
}

TEST_CASE_METHOD(
    Relabelling,
    "a dataset becomes a link task as its raw files would, and its held-out links come back") {
  save({{"v", "src,dst\nb,a\n"}, {"w", "c,d\n"}});
  const Imported links = run(first().folder() + " --task link --valid v");
  CHECK(links.fingerprint() == first("--task link --valid v").fingerprint());
  CHECK(run(links.folder() + " --valid w").fingerprint() ==
        first("--task link --valid w").fingerprint());
  CHECK(run(links.folder() + " --labels l").info.labels->labelled == 3);
}

TEST_CASE_METHOD(Relabelling, "types, times and edge columns stay as they are under a new task") {
  const Dataset shop = write_dataset(path("shop"), shop_graph(1, true));
  const Imported split = run("shop --split 0.5,0.25,0.25");
  CHECK(split.info.labels->labelled == shop.info().labels->labelled);
  CHECK(split.info.split_size(Split::train) == shop.info().labels->labelled / 2);
  const Imported links = run("shop --relation " + shop.info().relations[Shop::kBuys].name);
  const auto before = stored_edges(shop);
  const auto after = stored_edges(links.dataset);
  CHECK(std::ranges::equal(before, after, std::ranges::is_permutation));
  CHECK(links.info.time->cut < Shop::kEnd);
}

TEST_CASE_METHOD(Relabelling, "what a dataset cannot change is refused") {
  const std::string old = first().folder();
  CHECK_THAT(misuse(old), ContainsSubstring("is a dataset already"));
  CHECK_THAT(misuse(old + " --labels l --dtype float16"),
             ContainsSubstring("For --dtype, import the raw files again"));
  save({{"l", "account,x\na,1\nb,0\n"}});
  CHECK_THAT(run(old + " --labels l").summary, ContainsSubstring("also one of the features"));
}

TEST_CASE_METHOD(Relabelling,
                 "labels outside all the splits are refused, and an earlier cut is warned of") {
  save({{"e", "src,dst,t,amount\n0,1,1,5\n1,2,2,6\n2,3,3,7\n3,0,4,8\n"},
        {"l", "id,label\n0,a\n1,b\n"},
        {"m", "id,label\n2,a\n3,b\n"}});
  CHECK_THAT(refusal(run("--edges e --labels l --node-count 4").folder() + " --labels m"),
             ContainsSubstring("Pass --split"));
  const std::string timed =
      run("--task link --edges e --time-column t --edge-features amount --split-times 3,4")
          .folder();
  CHECK_THAT(run(timed + " --split-times 2,3").summary,
             ContainsSubstring("validation now begins earlier"));
}

TEST_CASE_METHOD(Relabelling,
                 "next week's labels keep their column, and the classes that they lack") {
  save({{"l", "account,note,kind\na,x,u\nb,y,v\nc,z,w\n"},
        {"fewer", "account,note,kind\na,x,w\nb,y,v\nc,z,v\n"},
        {"other", "account,note,kind\na,x,p\nb,y,v\nc,z,v\n"}});
  const Imported old =
      run("--edges e --labels l --id-column account --label-column kind --split 1,0,0");
  const Imported fewer = run(old.folder() + " --labels fewer");
  CHECK_THAT(fewer.summary, ContainsSubstring("column \"kind\" (by recipe)"));
  CHECK(fewer.info.labels->names == Texts{"u", "v", "w"});
  CHECK(fewer.labels == Floats{2, 1, 1, kUnlabelled});
  CHECK(run(old.folder() + " --labels other").info.labels->names == Texts{"p", "v"});
}

}  // namespace
}  // namespace ginex::test
