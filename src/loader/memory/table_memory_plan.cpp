#include "table_memory_plan.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <vector>

#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/gather/missed_rows.hpp"
#include "ginex/gather/sweep.hpp"
#include "table_needs.hpp"
#include "traffic.hpp"

namespace ginex {
namespace {

/// Packs wear the SSD out, so `auto` writes them only if that is this many times as fast.
constexpr double kLeastGainFromPacks = 3;

/// Other fan-outs change the model a little, so they are not advised for a small gain.
constexpr double kLeastGainFromWholeHop = 1.5;

constexpr Bytes kReadBufferShare = 64;
constexpr std::uint32_t kLargestWindow = 1024;

/// A sweep reads less only with each further 16 batches in flight. A few beyond those keep it going
/// while the model has a slow step.
constexpr std::uint32_t kSweepCushion = 4;

/// Leaves as much room above the largest batch as there is between it and the median.
BatchShape with_headroom(std::span<const TracedBatch> batches, const BatchShape& at_least) {
  std::vector<std::vector<std::uint64_t>> all;
  for (const TracedBatch& batch : batches) all.push_back(batch.shape().values());
  BatchShape shape = batches.front().shape();
  for (std::size_t at = 0; std::uint64_t* size : shape.sizes()) {
    std::ranges::sort(all, {}, [&](const std::vector<std::uint64_t>& one) { return one[at]; });
    const std::uint64_t most = all.back()[at];
    const std::uint64_t spread = all.size() < 16 ? most : most - all[all.size() / 2][at];
    *size = most + std::min(spread, most / 8);
    ++at;
  }
  shape.widen(at_least);
  return shape;
}

/// The batches' largest sizes, with headroom and those of `previous` if they fit.
BatchShape shape_to_plan_for(const MemoryPlan& memory, std::span<const TracedBatch> batches,
                             const BatchShape& previous) {
  for (const BatchShape& at_least : {previous, BatchShape{}}) {
    BatchShape roomy = with_headroom(batches, at_least);
    if (memory.has_room_for(roomy)) return roomy;
  }
  return shape_that_covers(batches);
}

/// Works out the best plan under each strategy.
class TableMemoryPlanner {
 public:
  TableMemoryPlanner(const LoadRequest& request, const MemoryPlan& memory,
                     std::span<const TracedBatch> batches, const TableMemoryPlan& previous)
      : request_(request),
        outline_(memory.outline),
        sizes_(outline_, shape_to_plan_for(memory, batches, previous.shape)),
        costs_(memory.costs),
        free_(memory.rest.free()),
        longest_window_(std::min(memory.superbatch_size, kLargestWindow)),
        kept_rows_(previous.cache_rows > 0 ? std::optional(previous.cache_rows) : std::nullopt),
        usual_in_flight_(usual_in_flight(batches)),
        traffic_(counted(batches)) {}

  /// Adds the strategy's plans, if it fits at all.
  void add_candidates(ReadStrategy strategy, std::vector<TableMemoryPlan>& plans) const {
    TableMemoryPlan plan = sizes_.smallest(strategy);
    if (!fits(plan)) return;
    grow(plan, &TableMemoryPlan::read_buffer_bytes,
         std::min(free_ / kReadBufferShare, RowReader::ample_memory(sizes_.row_bytes())));
    if (strategy == ReadStrategy::sweep) {
      TableMemoryPlan frugal = plan;
      frugal.read_buffer_bytes =
          std::max(plan.read_buffer_bytes / 2, RowReader::least_memory(sizes_.row_bytes()));
      // Smaller read buffers are a low price for one more batch in flight, where that reads less.
      plans.push_back(std::ranges::min({swept(plan), swept(frugal)}, {}, &TableMemoryPlan::cost));
      if (may_hold_rows()) plans.push_back(with_held_rows(plans.back()));
    } else if (strategy == ReadStrategy::window) {
      for (const Bytes eighths : {1, 2, 4, 6})
        plans.push_back(windowed(plan, spare(plan) / 8 * eighths));
    } else {
      plans.push_back(streamed(plan));
    }
  }

  TableMemoryPlan finished(TableMemoryPlan plan) const {
    plan.needs = sizes_.needs(plan);
    plan.whole_hop_would_pay = whole_hop_would_pay(plan);
    return plan;
  }

  double step_cost() const { return costs_.second * outline_.step.seconds(sizes_.shape()); }

  MemoryRefusal refusal() const { return batch_refusal(outline_, sizes_.shape()); }

  bool auto_may_sweep() const { return sizes_.auto_may_sweep(); }

 private:
  Traffic counted(std::span<const TracedBatch> batches) const {
    if (sizes_.counting_bytes() > free_) throw refusal();
    return {batches, request_.table};
  }

  /// A little above the mean, since it has to hold only for the total of a whole window.
  Bytes usual_in_flight(std::span<const TracedBatch> batches) const {
    Bytes total = 0;
    Bytes most = 0;
    for (const TracedBatch& batch : batches) {
      total += sizes_.in_flight(batch.shape());
      most = std::max(most, sizes_.in_flight(batch.shape()));
    }
    return (5 * total / batches.size() + most) / 6;
  }

  bool fits(const TableMemoryPlan& plan) const { return total_bytes(sizes_.needs(plan)) <= free_; }
  Bytes spare(const TableMemoryPlan& plan) const { return free_ - total_bytes(sizes_.needs(plan)); }

  /// Raises one field of a plan that fits, towards `most`, as far as it still fits.
  template <class Size>
  void grow(TableMemoryPlan& plan, Size TableMemoryPlan::* field, std::uint64_t most) const {
    const auto sizes = std::views::iota(std::uint64_t{plan.*field},
                                        std::max<std::uint64_t>(most, plan.*field) + 1);
    const auto too_large = std::ranges::partition_point(sizes, [&](std::uint64_t size) {
      plan.*field = static_cast<Size>(size);
      return fits(plan);
    });
    plan.*field = static_cast<Size>(*std::ranges::prev(too_large));
  }

  /// Gives an `auto` cache what is left.
  void grow_cache(TableMemoryPlan& plan) const {
    if (sizes_.given_rows()) return;
    const Row nodes = request_.graph.nodes();
    grow(plan, &TableMemoryPlan::cache_rows, kept_rows_.value_or(nodes));
    if (plan.cache_rows == nodes || plan.cache_rows == kept_rows_) return;
    // Few significant bits, so that a plan saved under `memory: auto` still matches a little
    // later.
    plan.cache_rows = static_cast<Slot>(
        round_down(plan.cache_rows, std::max(std::bit_floor(plan.cache_rows) / 32, 1U)));
  }

  double batches_in_run() const { return static_cast<double>(request_.schedule.size()); }

  void estimate_traffic(TableMemoryPlan& plan, double window) const {
    const double misses = traffic_.misses(std::uint64_t{plan.cache_rows} + outline_.device_slots);
    const double filled = std::min<double>(plan.cache_rows, traffic_.misses(0) * batches_in_run());
    window = std::clamp(window, 1.0, batches_in_run());
    const auto reading = [&](double random_read) {
      return traffic_.scan_cost(misses, window, random_read) / window +
             traffic_.scan_cost(filled, 1, random_read) / batches_in_run();
    };
    const double remote = traffic_.remote_bytes(plan.cache_rows, window) / window +
                          traffic_.remote_fill_bytes(plan.cache_rows) / batches_in_run();
    if (plan.strategy == ReadStrategy::packed)
      plan.bytes_written = misses * static_cast<double>(sizes_.row_bytes());
    plan.bytes_read = reading(kRandomReadBytes) + plan.bytes_written;
    plan.cost = reading(costs_.random_read) + (1 + costs_.written_byte) * plan.bytes_written +
                costs_.remote_byte * remote;
  }

  double batches_that_fit(const TableMemoryPlan& plan, Bytes room) const {
    const double batch_bytes =
        traffic_.misses(plan.cache_rows) * static_cast<double>(sizes_.row_bytes());
    return std::min<double>(plan.window, static_cast<double>(room) / std::max(batch_bytes, 1.0));
  }

  TableMemoryPlan windowed(TableMemoryPlan plan, Bytes waiting) const {
    const Bytes whole_window =
        longest_window_ * room_for_misses(plan.shape.rows, sizes_.row_bytes());
    grow(plan, &TableMemoryPlan::window, longest_window_);
    grow(plan, &TableMemoryPlan::waiting_bytes, std::min(waiting / 2, whole_window));
    grow_cache(plan);
    grow(plan, &TableMemoryPlan::waiting_bytes, whole_window);
    estimate_traffic(plan, batches_that_fit(plan, plan.waiting_bytes));
    return plan;
  }

  /// `direct` and `packed`. A model that takes a stream passes over its rows several times, so they
  /// are read ahead into memory where there is room.
  TableMemoryPlan streamed(TableMemoryPlan plan) const {
    if (plan.strategy == ReadStrategy::packed) {
      plan.pack_bytes = pack_allowance(outline_) / 2;
      grow(plan, &TableMemoryPlan::window,
           std::min<Bytes>(longest_window_,
                           spare(plan) / 4 / PackFile::write_buffer_bytes(sizes_.row_bytes())));
    }
    if (!request_.demand.wants_sums()) {
      const Bytes room = sizes_.given_rows() ? spare(plan) : spare(plan) / 2;
      grow(plan, &TableMemoryPlan::waiting_bytes,
           std::min(room / 2, room_for_misses(plan.shape.rows, sizes_.row_bytes())));
    }
    grow_cache(plan);
    estimate_traffic(plan, batches_that_fit(plan, plan.pack_bytes));
    return plan;
  }

  // A buffer of sums comes free after 16 phases, and then stands idle until the phase at which its
  // next batch starts. So `window` batches take that many more phases than 16.
  TableMemoryPlan swept(TableMemoryPlan plan) const {
    const Bytes room = plan.flight_bytes + spare(plan);
    plan.window = static_cast<std::uint32_t>(
        std::clamp<Bytes>(room / usual_in_flight_, 1,
                          std::min<std::uint64_t>(kLargestWindow, request_.schedule.size())));
    if (plan.window > kPhases && plan.window < request_.schedule.size()) {
      const std::uint32_t rounds = (plan.window - 1) / kPhases;
      plan.window = std::min(plan.window, rounds * kPhases + kSweepCushion);
    }
    // What is left goes to batches that are larger than usual, up to a point.
    const Bytes ample = plan.window * (usual_in_flight_ + usual_in_flight_ / 32);
    plan.flight_bytes = std::clamp(ample, plan.flight_bytes, room);
    const std::uint32_t beyond = plan.window % kPhases;
    const std::uint32_t phases = kPhases + (beyond == 0 ? kPhases : beyond);
    // With a last fan-out of -1 all batches start together, and the sweep then waits for the model.
    const bool has_one_phase = outline_.options.fanouts.back() == kAllNeighbors;
    estimate_traffic(plan,
                     has_one_phase ? plan.window / 2.0 : 1.0 * plan.window * kPhases / phases);
    return plan;
  }

  /// With the table for a whole last hop, a batch reads one of its rows for each target.
  bool whole_hop_would_pay(const TableMemoryPlan& plan) const {
    const auto row_bytes = static_cast<double>(outline_.demand.hop_sum_bytes);
    if (row_bytes == 0 || outline_.options.fanouts.back() == kAllNeighbors) return false;
    const double reading =
        static_cast<double>(plan.shape.targets.front()) * (row_bytes + costs_.random_read);
    const double making =
        (1 + costs_.written_byte) * row_bytes * request_.table.rows() / batches_in_run();
    return plan.cost > kLeastGainFromWholeHop * std::max(reading, step_cost()) + making;
  }

  /// Holding a stretch whole would fetch rows from other ranks that no batch wants.
  bool may_hold_rows() const {
    return !sizes_.given_rows() && sizes_.auto_may_sweep() &&
           request_.table.local_rows() == nullptr;
  }

  /// Gives a sweep's spare memory to rows that it then reads only once.
  TableMemoryPlan with_held_rows(TableMemoryPlan plan) const {
    const Row rows = request_.table.rows();
    grow(plan, &TableMemoryPlan::held_rows, rows);
    plan.held_rows = HeldRows(rows, plan.held_rows).count();
    const double others = 1 - static_cast<double>(plan.held_rows) / rows;
    const double once = static_cast<double>(plan.held_rows * sizes_.row_bytes()) / batches_in_run();
    plan.bytes_read = others * plan.bytes_read + once;
    plan.cost = others * plan.cost + once;
    return plan;
  }

  const LoadRequest& request_;
  const LoadOutline& outline_;
  TableNeeds sizes_;
  TransferCosts costs_;
  Bytes free_;
  std::uint32_t longest_window_;
  std::optional<Slot> kept_rows_;
  Bytes usual_in_flight_;
  Traffic traffic_;
};

}  // namespace

BatchShape shape_that_covers(std::span<const TracedBatch> batches) {
  BatchShape shape;
  for (const TracedBatch& batch : batches) shape.widen(batch.shape());
  return shape;
}

LoadRequest with_possible_strategy(LoadRequest request) {
  ReadStrategy& strategy = request.options.strategy;
  if (strategy == ReadStrategy::sweep && !request.demand.wants_sums()) {
    throw UsageError(
        "io.strategy is \"sweep\", which needs a first layer that only sums its rows: not gat, and "
        "rows at most four times model.hidden wide. Set io.strategy to \"auto\".");
  }
  if (strategy == ReadStrategy::sweep && request.options.feature_size) {
    note_once("io.strategy is \"sweep\", which keeps no feature cache, whatever its size.");
  }
  if (const LoadOutline outline = outline_of(request);
      strategy == ReadStrategy::packed && pack_allowance(outline) == 0) {
    note_once(fmt::format(
        "{} leaves no room for packs, so io.strategy is \"window\".",
        outline.scratch_takes_memory ? "io.scratch is in memory, which" : "io.scratch_size"));
    strategy = ReadStrategy::window;
  }
  return request;
}

bool TableMemoryPlan::has_room_for(std::span<const TracedBatch> batches) const {
  return std::ranges::all_of(batches,
                             [&](const TracedBatch& batch) { return shape.covers(batch.shape()); });
}

LoaderChoices choices_of(const MemoryPlan& memory, const TableMemoryPlan& plan) {
  return {.strategy = plan.strategy,
          .cache_rows = plan.cache_rows + plan.held_rows,
          .superbatch_size = memory.superbatch_size,
          .window = plan.window,
          .neighbor_cache_bytes = memory.neighbor_cache_bytes,
          .summed_last_hop = memory.outline.options.draws.sums_last_hop,
          .whole_hop_would_pay = plan.whole_hop_would_pay};
}

const TableMemoryPlan& best_plan(std::span<const TableMemoryPlan> plans, double step_cost) {
  return *std::ranges::min_element(plans, {}, [&](const TableMemoryPlan& plan) {
    return plan.strategy == ReadStrategy::packed
               ? kLeastGainFromPacks * std::max(plan.cost, step_cost)
               : plan.cost;
  });
}

TableMemoryPlan plan_table_memory(const LoadRequest& request, const MemoryPlan& memory,
                                  std::span<const TracedBatch> batches,
                                  const TableMemoryPlan& previous) {
  const ReadStrategy asked = memory.outline.options.strategy;
  const TableMemoryPlanner planner(request, memory, batches, previous);
  std::vector<TableMemoryPlan> plans;
  if (asked != ReadStrategy::automatic) {
    planner.add_candidates(asked, plans);
  } else {
    planner.add_candidates(ReadStrategy::window, plans);
    planner.add_candidates(ReadStrategy::direct, plans);
    if (pack_allowance(memory.outline) > 0) planner.add_candidates(ReadStrategy::packed, plans);
    const bool all_cached = !plans.empty() && plans.front().cache_rows == request.graph.nodes();
    if (planner.auto_may_sweep() && !all_cached) {
      planner.add_candidates(ReadStrategy::sweep, plans);
    }
  }
  if (plans.empty()) throw planner.refusal();
  return planner.finished(best_plan(plans, planner.step_cost()));
}

}  // namespace ginex
