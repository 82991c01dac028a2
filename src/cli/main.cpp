#include "commands.hpp"
#include "ginex/base/interrupt.hpp"
#include "ginex/base/machine.hpp"

int main(int argc, char** argv) {
  ginex::keep_heap_tight();
  ginex::catch_stop_signals();
  ginex::Commands commands;
  commands.push_back(ginex::generate_command());
  commands.push_back(ginex::preprocess_command());
  commands.push_back(ginex::partition_command());
  commands.push_back(ginex::sample_command());
  commands.push_back(ginex::inspect_command());
  commands.push_back(ginex::train_command());
  commands.push_back(ginex::predict_command());
  commands.push_back(ginex::sweep_command());
  commands.push_back(ginex::report_command());
  commands.push_back(ginex::config_command());
  commands.push_back(ginex::completion_command(commands));
  return ginex::run_command_line(commands, argc, argv);
}
