#include "keys.hpp"

namespace ginex::config {
namespace {

constexpr std::uint32_t kMillion = 1'000'000;
constexpr std::uint32_t kBillion = 1'000'000'000;
constexpr std::uint32_t kMostThreads = 4096;
constexpr std::uint32_t kMostHidden = 65'536;

/// Collects the keys of one section.
struct Section {
  std::vector<Key>& keys;
  std::string prefix;
  Bearing bearing;

  template <class T>
  void add(const char* name, T& field, const char* default_text, const ValueType<T>& type,
           const char* meaning) const {
    const auto assign = [&field, read = type.read](const Json& value) {
      const std::optional<T> found = read(value);
      if (found) field = *found;
      return found.has_value();
    };
    keys.push_back({prefix + name, default_text, type.domain, bearing, meaning, assign});
  }

  Section with(Bearing other) const { return {keys, prefix, other}; }
};

constexpr const char* kAuto = R"("auto")";
constexpr const char* kNone = R"("none")";

void declare(const Section& keys, Config& config) {
  keys.add("dataset", config.dataset, "", path(),
           "The folder that `preprocess` or `partition` wrote.");
  keys.add("output", config.output, R"("runs/<config name>")", path(), "The run's folder.");
  keys.with(Bearing::losses)
      .add("seed", config.seed, "0", any_whole_number(),
           "Decides the first weights, the shuffles, the neighbours drawn and dropout.");
  keys.with(Bearing::losses)
      .add("device", config.device, kAuto, device(),
           "Where the model computes. `auto` is a GPU if this build can use one. Under `auto` and "
           "`cuda`, the ranks on a host take a GPU each.");
  keys.add("threads", config.threads, kAuto, or_auto(whole_number(1, kMostThreads)),
           "Workers for all computing. `auto` follows CPU affinity and the cgroup's quota.");
  keys.add("memory", config.memory, kAuto, or_auto(size()),
           "The limit on the whole process's resident memory, caches included. `auto` is four "
           "fifths of the free memory or of the cgroup's limit.");
}

void declare(const Section& keys, Config::Model& model) {
  keys.add("type", model.type, R"("sage")",
           one_of({"sage", "gcn", "gat", "gin", "mlp", "lightgcn"}),
           "PyG's GraphSAGE, GCN, GAT, GIN, MLP or LightGCN, with a layer for each fan-out. `mlp` "
           "draws no neighbours, and shows what the graph adds.");
  keys.add("hidden", model.hidden, "256", whole_number(1, kMostHidden),
           "The width of the hidden layers.");
  keys.add("dropout", model.dropout, "0.5", share_below_one(),
           "The share of hidden values dropped in training.");
  keys.add("heads", model.heads, "1", whole_number(1, kMostHidden),
           "Attention heads, for `gat` alone. They must divide `model.hidden`.");
  keys.add("norm", model.norm, kAuto, one_of({"auto", "none", "batch", "layer"}),
           "Normalisation between layers. `layer` is per node. `auto` is `layer` for `gin`, and "
           "otherwise `none`.");
  keys.add("jk", model.jk, kAuto, one_of({"auto", "none", "cat", "max"}),
           "Jumping knowledge: predicts from all layers' outputs, joined or by their maximum. "
           "`auto` is `cat` for `gin`, and otherwise `none`.");
  keys.add("residual", model.residual, "false", boolean(),
           "A learned skip connection in each layer, for `gat` alone.");
  keys.add("embedding", model.embedding, kAuto, or_auto(widths(kMostHidden)),
           "The width of a learned row for each node, or 0 for none. `auto` gives rows of 64 to "
           "types without features and to both ends of a typed link task, but none in a node task "
           "with times.");
}

void declare(const Section& keys, Config::Link& link) {
  keys.add("loss", link.loss, kAuto, or_auto(choice<LinkLoss>()),
           "How an edge is compared with its negatives. `auto` is `softmax`.");
  keys.add(
      "negative_sampler", link.negative_sampler, kAuto, or_auto(choice<NegativeSampler>()),
      "Whether a batch shares its negatives, or each edge draws its own in place of its target. "
      "`auto` is `shared` under `softmax` in a graph without times, and otherwise `uniform`.");
  keys.add(
      "negatives", link.negatives, kAuto, or_auto(whole_number(1, kMillion)),
      "The negatives that an edge is compared with. `auto` is 256 shared ones, or one of its own.");
  keys.add(
      "score", link.score, kAuto, or_auto(choice<LinkScore>()),
      "`dot` is the product of the ends' outputs. `cosine` brings them to unit length first, and "
      "divides by the temperature. `auto` is `cosine` under `softmax` or with a "
      "`link.temperature`, and otherwise `dot`.");
  keys.add("temperature", link.temperature, kAuto, or_auto(positive_number()),
           "For `cosine` alone. `auto` is 0.1.");
  keys.add("eval_pairs", link.eval_pairs, kAuto, or_auto(whole_number(1, kBillion)),
           "The most pairs of a split that are scored, evenly spaced. `auto` is 100,000 for "
           "validation. For the test it is a million, or all if negatives are given.");
}

void declare(const Section& keys, Config::Sampling& sampling) {
  keys.add("fanouts", sampling.given_fanouts, kAuto,
           or_word<ByName<std::vector<int>>>("auto", fanouts()),
           "In-neighbours drawn for each node, hop by hop from the seeds, in each relation. -1 "
           "takes them all. `auto` is [10, 10, 10], or [10, 10] for links, types or times. Each "
           "entry is a layer, so beside a list in `sampling.eval_fanouts` it is as long as that.");
  keys.add("eval_fanouts", sampling.given_eval_fanouts, R"("same")",
           or_word<ByName<std::vector<int>>>("same", fanouts()),
           "The fan-outs of validation, test and prediction.");
  keys.add("temporal", sampling.temporal, kAuto,
           or_word<TemporalDraw>("auto", choice<TemporalDraw>()),
           "In a graph with times, whether a node draws at random among the edges before its time, "
           "or takes the last of them, whatever their weights. `auto` is `last` unless the edges "
           "have weights.");
  keys.add("time_window", sampling.time_window, "null", or_null(duration()),
           "Hides the edges that are older than this.");
  keys.add("batch_size", sampling.batch_size, kAuto, or_auto(whole_number(1, kBillion)),
           "Seeds in a batch, or a link task's target edges. `auto` makes about eight batches of "
           "an epoch, each of 256 to 1,000.");
  keys.with(Bearing::other)
      .add("superbatch_size", sampling.superbatch_size, kAuto, or_auto(whole_number(1, kMillion)),
           "Batches that are sampled and planned together.");
}

void declare(const Section& keys, Config::Cache& cache) {
  keys.add("policy", cache.policy, R"("belady")", choice<CachePolicyKind>(),
           "Which feature rows stay in memory. `belady` reads the fewest.");
  keys.add("neighbor_policy", cache.neighbor_policy, R"("usage")", choice<NeighborPolicy>(),
           "Which neighbour lists stay in memory: by expected use per byte, or by out-degree over "
           "in-degree.");
  keys.add("feature_size", cache.feature_size, kAuto, or_auto(cache_size()),
           "The feature cache. A share is one of the rows.");
  keys.add("neighbor_size", cache.neighbor_size, kAuto, or_auto(cache_size()),
           "The neighbour cache. A share is one of the lists' bytes.");
  keys.add("embedding_size", cache.embedding_size, kAuto, or_auto(cache_size()),
           "The cache of learned rows. It grows to hold at least one batch's.");
  keys.add("device_size", cache.device_size, kAuto, or_auto(cache_size()),
           "Feature rows that stay on the GPU, outside `memory`. `auto` is up to two thirds of its "
           "free memory.");
}

void declare(const Section& keys, Config::Io& io) {
  keys.add("engine", io.engine, kAuto, choice<IoEngine>(),
           "How reads are issued: through libaio, or from a pool of threads.");
  keys.add("strategy", io.strategy, kAuto, choice<ReadStrategy>(),
           "How missed rows are fetched: for each batch, for a window of batches in memory, "
           "through packs on the SSD, or by one sweep of the feature file that feeds many batches' "
           "first layer and needs no feature cache.");
  keys.add("scratch", io.scratch, R"("<output>/scratch")", path(),
           "A folder on a fast disk for traces, plans and packs. Runs may share one.");
  keys.add("scratch_size", io.scratch_size, kAuto, or_auto(size()),
           "The most that packs, or the table for a whole last hop, may occupy. 0 rules both out. "
           "`auto` is half the free space for packs, and nine tenths for the table.");
}

void declare(const Section& keys, Config::Train& train) {
  keys.with(Bearing::other)
      .add("epochs", train.epochs, kAuto, or_auto(whole_number(1, kMillion)),
           "Passes over the training split. `auto` goes on until validation stops improving, and "
           "cuts a link task's epochs to 1,000 batches.");
  keys.add("init", train.init, "null", or_null(path()),
           "A run to start from: its best weights, its preparation of features and targets, and "
           "its learned rows, matched by id.");
  keys.add("lr", train.lr, kAuto, or_word<float>("auto", positive_number()),
           "Adam's learning rate. `auto` is 0.001 for `gat`, and otherwise 0.003.");
  keys.add("embedding_lr", train.embedding_lr, kAuto, or_auto(positive_number()),
           "Adagrad's learning rate for learned rows. `auto` is 0.05.");
  keys.add("weight_decay", train.weight_decay, "0", number_from_zero(),
           "The L2 penalty, also on the learned rows that a batch uses.");
  keys.add("eval_every", train.eval_every, "1", whole_number(0, kMillion),
           "Validates after every so many epochs, and after the last. 0 skips validation and "
           "test.");
  keys.add("max_batches", train.max_batches, "null", or_null(whole_number(1, kBillion)),
           "Caps the training batches of each epoch.");
  keys.add("patience", train.patience, "null", or_null(whole_number(1, kMillion)),
           "Stops after so many validations in a row without a better `train.metric`.");
  keys.add("precision", train.precision, R"("float32")", one_of({"float32", "bfloat16"}),
           "The type in which matrix products take their inputs.");
  keys.add("metric", train.metric, kAuto, or_auto(metric()),
           "Picks the best epoch. `auto` is `accuracy`, but `roc_auc` for two classes or several "
           "labels, `r2` for regression, and `mrr` for links, or `roc_auc` with a given pool of "
           "negatives or with times. `mae` also trains on absolute errors.");
  keys.add("class_weights", train.class_weights, kNone, class_weights(),
           "The loss's weight for each class, or for each label's positives. `balanced` makes them "
           "inverse to the counts among the training nodes.");
  keys.add("schedule", train.schedule, R"("constant")", choice<RateSchedule>(),
           "`cosine` takes the learning rate to 0 over all steps. `plateau` halves it after each "
           "third validation in a row without a better `train.metric`.");
  keys.add(
      "standardize", train.standardize, kAuto, or_auto(boolean()),
      "`true` gives each feature mean 0 and variance 1 over the training nodes. `auto` marks "
      "filled values and, unless the features are well scaled, scales them and tames heavy tails.");
  keys.add(
      "scale_targets", train.scale_targets, "true", boolean(),
      "For regression, learns each target with mean 0 and variance 1. Results keep their units.");
}

void declare(const Section& keys, Config::Cluster& cluster) {
  keys.add("replication", cluster.replication, "0.15", number_from_zero(),
           "Rows of other parts that each rank copies to its scratch folder, as a share of an "
           "average part. For several ranks on a dataset in parts.");
  keys.add("policy", cluster.policy, R"("vip")", choice<ReplicationPolicy>(),
           "Which rows are copied: those that a batch most likely needs, or those of highest "
           "degree that it can reach.");
}

}  // namespace

std::vector<Key> keys_of(Config& config) {
  std::vector<Key> keys;
  declare({keys, "", Bearing::other}, config);
  declare({keys, "model.", Bearing::losses}, config.model);
  declare({keys, "sampling.", Bearing::losses}, config.sampling);
  declare({keys, "link.", Bearing::losses}, config.link);
  declare({keys, "cache.", Bearing::other}, config.cache);
  declare({keys, "io.", Bearing::other}, config.io);
  declare({keys, "train.", Bearing::losses}, config.train);
  declare({keys, "cluster.", Bearing::other}, config.cluster);
  return keys;
}

ConfigValues automatic_values(const std::string& model_type) {
  // GIN's sums grow with the degree, and its last layer would be only as wide as the outputs. A
  // single head of attention swings from step to step at the others' rate.
  const bool gin = model_type == "gin";
  return {{"model.norm", gin ? R"("layer")" : kNone},
          {"model.jk", gin ? R"("cat")" : kNone},
          {"train.lr", model_type == "gat" ? "0.001" : "0.003"}};
}

const std::string& default_in(std::uint32_t defaults, const Key& key) {
  static const ConfigValues first = {
      {"model.norm", kNone},           {"model.jk", kNone},
      {"sampling.batch_size", "1000"}, {"sampling.fanouts", "[10, 10, 10]"},
      {"train.epochs", "10"},          {"train.lr", "0.003"},
      {"train.standardize", "false"},  {"train.scale_targets", "false"}};
  const auto found = first.find(key.name);
  return defaults == 1 && found != first.end() ? found->second : key.default_text;
}

}  // namespace ginex::config
