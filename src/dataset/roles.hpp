#pragma once

/// The keys of the manifest's `arrays`. A split's is its name.
namespace ginex::roles {

inline constexpr const char* kOffsets = "offsets";
inline constexpr const char* kNeighbors = "neighbors";
inline constexpr const char* kSelfLoops = "self_loops";
inline constexpr const char* kLabels = "labels";
inline constexpr const char* kIdOffsets = "id_offsets";
inline constexpr const char* kIdText = "id_text";
inline constexpr const char* kOriginalRows = "original_rows";
inline constexpr const char* kCurrentRows = "current_rows";

}  // namespace ginex::roles
