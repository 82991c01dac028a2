#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ginex/run/history.hpp"
#include "ginex/run/run_record.hpp"
#include "ginex/storage/artifact.hpp"

// Reading a stored run so that damage is found. Each call throws an InputError that names the file.

namespace ginex {

/// `config.json` may be edited, so it has no checksum. In a run that has a model, the keys behind
/// that model must be as the record has them.
void check_config(const std::filesystem::path& run, const RunRecord& record);

/// Checks `model.safetensors`, if there is one, against its checksum or, where it has none, against
/// the latest checkpoint.
void check_model(const std::filesystem::path& run, const RunRecord& record);

/// The best epoch's learned rows, of a run that should have some.
Artifact hold_learned_rows(const std::filesystem::path& run);

/// The text of `summary.json`.
std::string read_summary(const std::filesystem::path& run);

/// The finished epochs, as the latest checkpoint has them. Empty if there is no checkpoint.
std::optional<std::vector<EpochRecord>> read_saved_epochs(const std::filesystem::path& run);

/// All of these, and every file of the latest checkpoint and of the learned rows.
void verify_run(const std::filesystem::path& run);

/// A run that is training may remove its checkpoint at any moment, for a later one.
std::optional<Artifact> hold_latest_checkpoint(const std::filesystem::path& run);

}  // namespace ginex
