#include "ginex/run/scoring.hpp"

#include "ginex/base/interrupt.hpp"
#include "ginex/base/progress.hpp"
#include "ranks.hpp"

namespace ginex {

void score_batches(Loader& loader, std::uint64_t batches, Learner& learner,
                   const std::string& label, const ScoredVisitor& visit) {
  Progress progress(label, batches, "batches");
  for (std::uint64_t done = 0; done < batches; ++done) {
    throw_if_interrupted();
    Batch& batch = *loader.next();
    const StepResult result = learner.score(batch, {});
    visit({batch.sample.seeds(), result.outputs, result.embeddings});
    progress.advance();
  }
}

void score_sampled(Pipeline& pipeline, std::vector<Row> rows, const std::string& label,
                   const ScoredVisitor& visit) {
  if (rows.empty()) return;
  const Config& config = pipeline.config();
  const Schedule schedule =
      Schedule::scoring(config.seed, config.sampling.batch_size, std::move(rows),
                        share_of_rank(pipeline.graph().dataset().info()));
  Loader loader(pipeline.request(schedule));
  score_batches(loader, schedule.size(), pipeline.learner(), label, visit);
}

}  // namespace ginex
