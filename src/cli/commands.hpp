#pragma once

#include <memory>

#include "ginex/cli/command.hpp"

// Each is defined in the file of its name.

namespace ginex {

std::unique_ptr<Command> completion_command(const Commands& commands);
std::unique_ptr<Command> config_command();
std::unique_ptr<Command> generate_command();
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> sample_command();
std::unique_ptr<Command> partition_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> sweep_command();
std::unique_ptr<Command> train_command();
std::unique_ptr<Command> preprocess_command();

}  // namespace ginex
