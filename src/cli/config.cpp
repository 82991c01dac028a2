#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "ginex/config/reference.hpp"

namespace ginex {
namespace {

class ConfigCommand final : public Command {
 public:
  Help help() const override {
    return {"config", "List the config's keys; with --json, as a JSON Schema",
            "ginex config --json > ginex.schema.json"};
  }

  void declare(Flags& flags) override {
    flags.add("--markdown", markdown_, "Print the keys as a Markdown table");
  }

  void run(Output output) override {
    output.json = nlohmann::ordered_json::parse(config_schema());
    output.text = markdown_ ? config_table() : config_help();
  }

 private:
  bool markdown_ = false;
};

}  // namespace

std::unique_ptr<Command> config_command() { return std::make_unique<ConfigCommand>(); }

}  // namespace ginex
