#pragma once

#include <span>
#include <vector>

#include "ginex/config/config.hpp"
#include "ginex/gather/feature_store.hpp"
#include "ginex/model/learner.hpp"

// What the model takes from the training nodes before its first step.

namespace ginex {

/// One weight for each class or label, or none. Warns of classes without a training node.
std::vector<float> fit_class_weights(const ClassWeights& setting, const Dataset& dataset,
                                     std::span<const Row> train);

/// Sets the model's `feature_mean` and `feature_scale`. A constant column keeps its scale.
void fit_standardization(const Dataset& dataset, std::span<const Row> train,
                         const FeatureStore& store, const MemoryBudget& budget,
                         LearnerOptions& model);

}  // namespace ginex
