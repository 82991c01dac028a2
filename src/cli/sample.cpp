#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "ginex/loader/saved_work.hpp"
#include "ginex/train/job.hpp"
#include "saved_work_flags.hpp"

namespace ginex {
namespace {

class SampleCommand final : public Command {
 public:
  Help help() const override {
    return {"sample", "Sample a run's batches ahead of time, into traces that train takes over",
            "ginex sample configs/quickstart.json --epochs 2"};
  }

  void declare(Flags& flags) override { flags_.declare(flags); }

  void run(Output output) override {
    Job job(flags_.load());
    const SavedTraces traces = save_traces(job.request(), flags_.epochs());

    std::vector<std::uint64_t> nodes_by_hop(traces.largest.targets.rbegin(),
                                            traces.largest.targets.rend());
    nodes_by_hop.push_back(traces.largest.rows);
    output.json = {{"traces", traces.folders},
                   {"batches", traces.batches},
                   {"rows_needed", traces.rows_needed},
                   {"largest_batch", nodes_by_hop}};
    output.text = fmt::format("Batches      {}\nRows needed  {}\nNodes by hop",
                              format_count(traces.batches), format_count(traces.rows_needed));
    for (const std::uint64_t nodes : nodes_by_hop) {
      output.text += fmt::format(" {} /", format_count(nodes));
    }
    output.text.pop_back();
    output.text += "at most\n";
    for (const std::filesystem::path& folder : traces.folders) {
      output.text += fmt::format("Trace        {}\n", folder.string());
    }
  }

 private:
  SavedWorkFlags flags_;
};

}  // namespace

std::unique_ptr<Command> sample_command() { return std::make_unique<SampleCommand>(); }

}  // namespace ginex
