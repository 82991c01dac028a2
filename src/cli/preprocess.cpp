#include "ginex/ingest/preprocess.hpp"

#include <unistd.h>

#include <map>

#include "commands.hpp"
#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/machine.hpp"
#include "ginex/base/wrap.hpp"
#include "ginex/dataset/describe.hpp"
#include "ginex/ingest/import_flags.hpp"
#include "ginex/storage/replaced_files.hpp"

namespace ginex {
namespace {

/// What the command line gives for one of the import's flags.
struct TypedValue {
  void declare(const ImportFlag& flag, Flags& flags) {
    switch (flag.field.kind) {
      case ImportFlag::Kind::toggle:
        return flags.add(flag.name, is_on, flag.help);
      case ImportFlag::Kind::count:
        return flags.add(flag.name, count, flag.help);
      case ImportFlag::Kind::paths:
        return flags.add(flag.name, paths, flag.help);
      default:
        flags.add(flag.name, text, flag.help);
    }
    if (!flag.field.choices.empty()) flags.restrict_to(flag.name, flag.field.choices);
  }

  void apply(const ImportFlag& flag, PreprocessOptions& options) const {
    if (is_on) flag.field.set(options, "yes");
    if (count) flag.field.set(options, std::to_string(*count));
    if (!text.empty()) flag.field.set(options, text);
    for (const std::string& path : paths) flag.field.set(options, path);
  }

  bool is_on = false;
  std::optional<std::uint64_t> count;
  std::string text;
  std::vector<std::string> paths;
};

class PreprocessCommand final : public Command {
 public:
  Help help() const override {
    return {.name = "preprocess",
            .summary = "Import a graph's raw files as a dataset",
            .example =
                "ginex preprocess --edges edges.csv --nodes nodes.csv --label-column class "
                "--undirected --out dataset"};
  }

  void declare(Flags& flags) override {
    flags.add("SOURCE", options_.source,
              "A folder or archive in a known layout, a file of edges, or a dataset");
    flags.add("--out", out_, "The dataset to write");
    flags.add("--force", force_, "Replace a dataset written earlier");
    flags.add_size("--memory", memory_, "The limit on the whole process (default: auto)");
    flags.add("--scratch", options_.scratch,
              "A folder for temporary files (default: beside --out)");
    flags.add("--like", options_.like, "Import as this dataset or run was, so that its model fits");
    flags.add("--graph-schema", prints_schema_,
              "Print the JSON Schema of --graph, and import nothing");
    for (const ImportFlag& flag : import_flags()) {
      flags.start_group(flag.topic);
      values_[flag.name].declare(flag, flags);
    }
    flags.start_group("");
  }

  void run(Output output) override {
    if (prints_schema_) {
      output.json = nlohmann::ordered_json::parse(output.text = graph_file_schema());
      return;
    }
    if (out_.empty()) throw UsageError("--out is required. See ginex preprocess --help.");
    for (const ImportFlag& flag : import_flags()) values_[flag.name].apply(flag, options_);
    std::optional<ReplacedFiles> replaced(std::in_place, out_);
    WorkerPool pool(automatic_threads());
    const MemoryBudget budget(memory_ ? *memory_ : automatic_memory(), "--memory");
    const ImportReport report =
        preprocess(options_, out_, force_ ? Overwrite::yes : Overwrite::no, budget, pool);
    // The new dataset may share files with the one that it has replaced.
    replaced.reset();
    for (const std::string& warning : report.warnings) warn(warning);
    describe(Dataset::open(out_), output.json, output.text);
    describe(report, output.json, output.text);
    output.text = for_terminal(output.text, STDOUT_FILENO, /*indent=*/10);
  }

 private:
  PreprocessOptions options_;
  std::map<std::string, TypedValue> values_;
  std::string out_;
  std::optional<Bytes> memory_;
  bool force_ = false;
  bool prints_schema_ = false;
};

}  // namespace

std::unique_ptr<Command> preprocess_command() { return std::make_unique<PreprocessCommand>(); }

}  // namespace ginex
