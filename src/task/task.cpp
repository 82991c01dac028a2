#include "ginex/task/task.hpp"

#include "link/link_task.hpp"
#include "node/node_task.hpp"

namespace ginex {

std::unique_ptr<Task> make_task(const Config& config, const Dataset& dataset) {
  return (dataset.info().links ? make_link_task : make_node_task)(config, dataset);
}

Metric deciding_metric(std::optional<Metric> asked, const DatasetInfo& info) {
  return info.links ? link_metric(asked, info) : node_metric(asked, info.labels.value());
}

bool has_targets(const DatasetInfo& info) { return info.labels || info.links; }

std::uint64_t examples_in(const DatasetInfo& info, Split split) {
  return info.links ? info.links->pairs.at(static_cast<std::size_t>(split))
                    : info.split_size(split);
}

void set_objective(LearnerOptions& model, const Config& config, const DatasetInfo& info) {
  if (info.links) {
    model.link = link_objective(config, info);
    model.outputs = model.hidden;
    return;
  }
  model.task = info.labels.value().task;
  model.outputs = static_cast<std::uint32_t>(info.labels.value().names.size());
  model.absolute_error = config.train.metric == Metric(Metric::mae);
}

}  // namespace ginex
