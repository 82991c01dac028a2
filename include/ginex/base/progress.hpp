#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace ginex {

/// Shows on stderr how far a job has come: a bar with the rate and the time left on a terminal, and
/// otherwise a plain line every ten seconds. A short job shows nothing. Thread-safe.
class Progress {
 public:
  /// `unit` is a plural such as "batches"; "bytes" prints as sizes. A `total` of 0 means unknown.
  Progress(std::string label, std::uint64_t total, std::string unit);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void advance(std::uint64_t amount = 1);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ginex
