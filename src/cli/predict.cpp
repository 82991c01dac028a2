#include "ginex/infer/predict.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/machine.hpp"
#include "ginex/base/wrap.hpp"
#include "ginex/cluster/world.hpp"
#include "ginex/infer/prediction_file.hpp"
#include "ginex/run/summary.hpp"

namespace ginex {
namespace {

class PredictCommand final : public Command {
 public:
  Help help() const override {
    return {"predict", "Score nodes or pairs with a run's best model, or rank each node's targets",
            "ginex predict runs/quickstart --nodes test --out scores.csv"};
  }

  void declare(Flags& flags) override {
    flags.add("RUN", options_.run, "The folder that `train` wrote");
    flags.require("RUN");
    flags.add("--out", options_.out,
              "The file to write: .npy, .csv or .parquet, or - for CSV on standard output");
    flags.require("--out");
    flags.add("--dataset", options_.dataset, "Another graph to score, labelled or not");
    flags.add("--nodes", options_.nodes,
              "all (the default), train, valid, test, a file of ids, or - for standard input");
    flags.add("--pairs", options_.pairs,
              "For a link run: train, valid, test, a file of pairs to score, or -");
    flags.add("--top", options_.top, "For a link run: write each node's best targets, this many");
    flags.add("--keep-known", options_.keep_known,
              "With --top: keep targets that the node is linked to");
    flags.add("--at", options_.at, "In a graph with times: see only what is earlier than this");
    flags.add(
        "--embeddings", options_.embeddings,
        "Write the last layer's input in place of the predictions; of a link run, its output");
    flags.add("--type", options_.type,
              "With --embeddings: the node type (default: the task's, or its sources')");
    flags.add("--exact", options_.exact, "Use every neighbour, a layer at a time");
    flags.add_repeated("--set", options_.overrides,
                       "Override a key, such as memory or io.scratch: KEY=VALUE");
    flags.add("--force", options_.force, "Replace the output file");
  }

  void run(Output output) override {
    join_world();
    const PredictSummary summary = predict(options_);
    output.json = {{"out", options_.out}, {"nodes", summary.rows}, {"exact", summary.exact}};
    output.text = fmt::format("Wrote {} {} to {}, from {} neighbours.\n",
                              format_count(summary.rows), summary.rows == 1 ? "row" : "rows",
                              options_.out == "-" ? "standard output" : options_.out,
                              summary.exact ? "all" : "sampled");
    if (!summary.scores.empty()) {
      output.json["metrics"] = scores_json(summary.scores);
      const bool has_all = options_.nodes.empty() || options_.nodes == "all";
      output.text +=
          fmt::format("On those {}: {}", options_.pairs.empty() ? "with labels" : "pairs",
                      describe_scores(summary.scores));
      if (has_all && options_.pairs.empty())
        output.text += "\nThose include any training nodes. To judge the model, pass --nodes test.";
    }
    output.text = for_terminal(output.text, STDOUT_FILENO, 2);
    if (summary.ranking_seconds) output.json["ranking_seconds"] = *summary.ranking_seconds;
    output.json["warnings"] = warnings_ = summary.warnings;
    output.json["peak_memory"] = peak_resident_memory();
    if (options_.out != kStandardStream) return;
    // Standard output holds the table alone.
    note(std::string_view(output.text).substr(0, output.text.find_last_not_of('\n') + 1));
    conclude();
    silence_log();
  }

  void conclude() const override { std::ranges::for_each(warnings_, warn); }

 private:
  std::vector<std::string> warnings_;
  PredictOptions options_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<PredictCommand>(); }

}  // namespace ginex
