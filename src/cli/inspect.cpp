#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "ginex/base/error.hpp"
#include "ginex/dataset/describe.hpp"
#include "ginex/loader/saved_work.hpp"
#include "ginex/partition/replication.hpp"
#include "ginex/report/listing.hpp"
#include "ginex/run/experiment_record.hpp"
#include "ginex/run/run_checks.hpp"
#include "ginex/train/job.hpp"
#include "saved_work_flags.hpp"

namespace ginex {
namespace {

namespace fs = std::filesystem;

void describe_artifact(const Artifact& artifact, Output output) {
  Bytes bytes = 0;
  for (const auto& [name, record] : artifact.files()) bytes += record.bytes;
  output.json["kind"] = artifact.kind();
  output.json["fingerprint"] = artifact.fingerprint();
  output.json["bytes"] = bytes;
  output.text = fmt::format("A {} of {} in {} files, with fingerprint {}\n", artifact.kind(),
                            format_size(bytes), artifact.files().size(), artifact.fingerprint());
  if (artifact.kind() == "dataset") {
    describe(Dataset::open(artifact.folder()), output.json, output.text);
    return;
  }
  for (const auto& [key, value] : artifact.details().items()) {
    output.json[key] = value;
    output.text += fmt::format("{:<12} {}\n", key, value.dump());
  }
}

/// A run, or a sweep's folder of them.
void inspect_runs(const fs::path& folder, bool verify, Output output) {
  const bool is_one = is_run(folder);
  const Comparison comparison = compare(is_one ? read_runs({folder}) : read_sweep(folder));
  const nlohmann::ordered_json listing = comparison_json(comparison);
  output.json["kind"] = is_one ? "run" : "sweep";
  output.json.update(is_one ? listing.at("runs").front() : listing);
  output.text = describe_comparison(comparison);
  if (is_one) {
    const std::string dataset = read_record(folder).dataset_path;
    output.json.erase("settings");
    output.json["dataset"] = dataset;
    output.text = fmt::format("A run on the dataset {}\n\n{}", dataset, output.text);
  }
  for (const ReportedRun& run : comparison.runs) {
    if (verify && is_run(run.folder)) verify_run(run.folder);
  }
}

void inspect_artifact(const fs::path& folder, bool verify, Output output) {
  const Artifact artifact = Artifact::hold(folder, /*kind=*/{});
  describe_artifact(artifact, output);
  if (verify) artifact.verify();
}

void describe_policies(const PlanReport& report, Output output) {
  const std::uint64_t needed = report.traces.rows_needed;
  output.json["batches"] = report.traces.batches;
  output.json["cache_rows"] = report.cache_rows;
  output.json["rows_needed"] = needed;
  output.text += fmt::format(
      "Training needs {} rows. With a cache of {} rows, empty at first:\n\n  {:<8}{:>16}{:>8}\n",
      format_count(needed), format_count(report.cache_rows), "policy", "rows read", "share");
  for (const auto& [policy, rows] : report.rows_read) {
    output.json["policies"][name_of(policy)]["rows_read"] = rows;
    output.text += fmt::format(
        "  {:<8}{:>16}{:>7.1f}%\n", name_of(policy), format_count(rows),
        100 * static_cast<double>(rows) / static_cast<double>(std::max<std::uint64_t>(needed, 1)));
  }
}

void describe_run(const PlanReport& report, Output output) {
  const LoaderChoices& used = report.choices;
  output.json["run"] = {
      {"strategy", name_of(used.strategy)},        {"cache_rows", used.cache_rows},
      {"superbatch_size", used.superbatch_size},   {"window", used.window},
      {"rows_read", report.planned_rows_read},     {"bytes_read", report.estimated_read},
      {"bytes_written", report.estimated_written}, {"memory", total_bytes(report.memory)}};
  std::string cache = used.cache_rows == 0 ? "no cache" : "that cache";
  if (used.strategy == ReadStrategy::sweep && used.cache_rows > 0) {
    cache = fmt::format("{} rows held in memory", format_count(used.cache_rows));
  }
  output.json["run"]["summed_last_hop"] = used.summed_last_hop;
  output.json["run"]["whole_hop_would_pay"] = used.whole_hop_would_pay;
  output.json["traces"] = report.traces.folders;
  output.json["plans"] = report.plans;
  output.text += fmt::format(
      "\nThe run will use the strategy \"{}\" with {}, and superbatches of {}.\n"
      "Its {} batches will read about {} of features, write {} of packs, and take at most:\n\n",
      name_of(used.strategy), cache, used.superbatch_size, format_count(report.traces.batches),
      format_size(report.estimated_read), format_size(report.estimated_written));
  for (const MemoryNeed& need : report.memory) {
    if (need.bytes > 0) {
      output.text += fmt::format("  {:>9}  {}\n", format_size(need.bytes), need.what);
    }
  }
  output.text += fmt::format("  {:>9}  in all\n", format_size(total_bytes(report.memory)));
  if (used.whole_hop_would_pay) {
    output.text +=
        "\nIt would read far less with -1 as the last of sampling.fanouts. That hop then comes "
        "from a\n"
        "table of each node's sum over all its neighbours, which is made once in io.scratch.\n";
  }
}

void describe_traffic(Job& job, std::uint32_t epochs, Output output) {
  const Config& config = job.config();
  Runtime& runtime = job.runtime();
  TrafficOptions options{
      .schedule = job.schedule().options(),
      .examples = [&](const RankShare& share) { return job.task().training_examples(share); },
      .examples_memory = total_bytes(job.task().needs().memory),
      .sampling = {config.seed, config.sampling.fanouts, config.sampling.eval_fanouts,
                   job.request().options.draws},
      .replication = config.cluster.replication,
      .engine = config.io.engine,
      .scratch = config.io.scratch};
  options.schedule.epochs = epochs;
  const std::vector<PolicyTraffic> policies =
      simulate_traffic(runtime.graph(), options, runtime.budget(), runtime.pool());
  output.text +=
      fmt::format("\nOn {} ranks with replication {} and no other cache:\n\n  {:<10}{:>14}{:>8}\n",
                  job.dataset().info().part_ends().size(), options.replication, "policy",
                  "remote rows", "share");
  const auto without =
      static_cast<double>(std::max<std::uint64_t>(policies.front().rows_remote, 1));
  for (const auto& [policy, rows] : policies) {
    output.json["replication"][policy]["rows_remote"] = rows;
    output.text += fmt::format("  {:<10}{:>14}{:>7.1f}%\n", policy, format_count(rows),
                               100 * static_cast<double>(rows) / without);
  }
}

class InspectCommand final : public Command {
 public:
  Help help() const override {
    return {"inspect", "Plan a config's cache and compare the policies, or describe a folder",
            "ginex inspect configs/quickstart.json"};
  }

  void declare(Flags& flags) override {
    flags_.declare(flags);
    flags.add("--verify", verify_, "With a folder in place of CONFIG: check every file's checksum");
  }

  void run(Output output) override {
    const std::optional<fs::path> alone = flags_.lone_argument();
    const bool names_config =
        !alone || (fs::exists(*alone) ? !fs::is_directory(*alone) : alone->extension() == ".json");
    if (names_config) {
      inspect_config(output);
      return;
    }
    const bool holds_runs = is_run(*alone) || fs::exists(*alone / kExperimentRecordName);
    (holds_runs && !Artifact::exists(*alone) ? inspect_runs : inspect_artifact)(*alone, verify_,
                                                                                output);
    if (!verify_) return;
    output.json["verified"] = true;
    output.text += "Every checksum matches.\n";
  }

 private:
  void inspect_config(Output output) const {
    if (verify_) {
      throw UsageError(
          "--verify checks a folder, such as a dataset, and takes no config, --set or --epochs.");
    }
    Job job(flags_.load());
    const PlanReport report = save_plans(job.request(), flags_.epochs());
    describe_policies(report, output);
    describe_run(report, output);
    if (!job.dataset().info().part_ends().empty()) describe_traffic(job, flags_.epochs(), output);
  }

  SavedWorkFlags flags_;
  bool verify_ = false;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<InspectCommand>(); }

}  // namespace ginex
