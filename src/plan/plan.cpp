#include "ginex/plan/plan.hpp"

#include <array>
#include <utility>

#include "ginex/base/error.hpp"

namespace ginex {
namespace {

/// A row of `batches.npy` is a ChangesetSize.
constexpr std::size_t kColumns = 4;

std::uint64_t words_of(const ChangesetSize& size) {
  return size.rows + 2 * (size.prompt + size.late);
}

[[noreturn]] void throw_damaged_plan(const ArrayFile& index) {
  throw InputError(
      "{}: it does not describe the plan's changesets and misses. The plan is damaged; delete its "
      "folder.",
      index.file().path().string());
}

ArrayFile write_fill(ArraySink& sink, const RowSet& fill) {
  ArrayWriter array = sink.start("fill.npy", npy_type<Row>());
  for_each_member(fill, [&](Row row) { array.append_one(row); });
  return sink.finish(std::move(array));
}

}  // namespace

Plan::Plan(const Artifact& artifact)
    : Plan(artifact.array("batches.npy"), artifact.array("changesets.npy"),
           artifact.array("misses.npy"), artifact.array("fill.npy")) {}

Plan::Plan(const ArrayFile& index, ArrayFile changesets, ArrayFile misses, ArrayFile fill)
    : changesets_(std::move(changesets)), misses_(std::move(misses)), fill_(std::move(fill)) {
  const Shape& table = index.header().shape;
  if (table.size() != 2 || table[1] != kColumns) throw_damaged_plan(index);
  const std::vector<std::uint64_t> cells = index.read_all<std::uint64_t>();
  Entry entry;
  for (std::size_t first = 0; first < cells.size(); first += kColumns) {
    entry.size = {.rows = cells[first],
                  .misses = cells[first + 1],
                  .prompt = cells[first + 2],
                  .late = cells[first + 3]};
    entries_.push_back(entry);
    entry.changeset_start += words_of(entry.size);
    entry.miss_start += entry.size.misses;
  }
  if (entry.changeset_start != changesets_.size() || entry.miss_start != misses_.size()) {
    throw_damaged_plan(index);
  }
}

Mapped<Changeset> Plan::map(std::size_t batch) const {
  const ChangesetSize& size = size_of(batch);
  Mapped<std::span<const std::uint32_t>> words =
      changesets_.map<std::uint32_t>(entries_[batch].changeset_start, words_of(size));
  const auto take = [&](std::uint64_t count) { return take_front(words.view, count); };
  return {.mapping = std::move(words.mapping),
          .view = {.slots = take(size.rows),
                   .prompt = {.positions = take(size.prompt), .slots = take(size.prompt)},
                   .late = {.positions = take(size.late), .slots = take(size.late)}}};
}

void Plan::read_misses(std::size_t batch, std::uint64_t first, std::span<Row> into) const {
  misses_.read(entries_[batch].miss_start + first, into);
}

PlanWriter::PlanWriter(ArraySink& sink, const RowSet& fill)
    : sink_(sink),
      fill_(write_fill(sink, fill)),
      index_(sink.start("batches.npy", npy_type<std::uint64_t>(), {kColumns})),
      changesets_(sink.start("changesets.npy", npy_type<std::uint32_t>())),
      misses_(sink.start("misses.npy", npy_type<Row>())) {}

void PlanWriter::add(const Changeset& changeset, std::span<const Row> ascending_misses) {
  const auto& [slots, prompt, late] = changeset;
  index_.append_one(std::array<std::uint64_t, kColumns>{slots.size(), ascending_misses.size(),
                                                        prompt.slots.size(), late.slots.size()});
  for (const auto words : {slots, prompt.positions, prompt.slots, late.positions, late.slots}) {
    changesets_.append(words);
  }
  misses_.append(ascending_misses);
}

Plan PlanWriter::finish() && {
  return {sink_.finish(std::move(index_)), sink_.finish(std::move(changesets_)),
          sink_.finish(std::move(misses_)), std::move(fill_)};
}

}  // namespace ginex
