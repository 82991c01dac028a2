#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "ginex/base/error.hpp"
#include "ginex/base/log.hpp"
#include "ginex/base/number.hpp"
#include "ginex/base/size.hpp"
#include "ginex/cli/command.hpp"
#include "ginex/cluster/world.hpp"

namespace ginex {
namespace {

/// Unlike CLI11's own, it takes "010" as ten and refuses "-1".
std::uint64_t parse_count(const std::string& flag, const std::string& text) {
  if (const auto count = parse_exactly<std::uint64_t>(text)) return *count;
  throw UsageError("{}: \"{}\" is not a whole number of 0 or more.", flag, text);
}

class SubcommandFlags final : public Flags {
 public:
  explicit SubcommandFlags(CLI::App& app) : app_(app) {}

  void add(const std::string& name, std::string& value, const std::string& help) override {
    app_.add_option(name, value, help)->capture_default_str();
  }

  void add(const std::string& name, std::vector<std::string>& values,
           const std::string& help) override {
    app_.add_option(name, values, help);
  }

  void add(const std::string& name, std::uint64_t& value, const std::string& help) override {
    add_parsed(name, "N", help, [name, &value](const std::string& text) {
      value = parse_count(name, text);
    })->default_str(std::to_string(value));
  }

  void add(const std::string& name, std::optional<std::uint64_t>& value,
           const std::string& help) override {
    add_parsed(name, "N", help,
               [name, &value](const std::string& text) { value = parse_count(name, text); });
  }

  void add(const std::string& name, double& value, const std::string& help) override {
    app_.add_option(name, value, help)->capture_default_str();
  }

  void add(const std::string& name, bool& value, const std::string& help) override {
    app_.add_flag(name, value, help);
  }

  void add_repeated(const std::string& name, std::vector<std::string>& values,
                    const std::string& help) override {
    add_parsed(name, "TEXT", help, [&values](const std::string& text) {
      values.push_back(text);
    })->trigger_on_parse();
  }

  void add_size(const std::string& name, std::optional<Bytes>& value,
                const std::string& help) override {
    add_parsed(name, "SIZE", help, [name, &value](const std::string& text) {
      value = parse_size(text);
      if (!value && text != "auto") {
        throw UsageError("{}: \"{}\" is not a size. Write one such as 2GiB or 500MB, or auto.",
                         name, text);
      }
    });
  }

  void start_group(const std::string& title) override {
    app_.option_defaults()->group(title.empty() ? app_.get_help_ptr()->get_group() : title);
  }

  void restrict_to(const std::string& name, const std::vector<std::string>& values) override {
    app_.get_option(name)->check(CLI::IsMember(values));
  }

  void require(const std::string& name) override { app_.get_option(name)->required(); }

 private:
  CLI::Option* add_parsed(const std::string& name, const std::string& type, const std::string& help,
                          const std::function<void(const std::string&)>& parse) {
    return app_.add_option_function<std::string>(name, parse, help)->type_name(type);
  }

  CLI::App& app_;
};

void print_result(Command& command, bool as_json) {
  nlohmann::ordered_json json = nlohmann::ordered_json::object();
  std::string text;
  command.run({.json = json, .text = text});
  if (log_is_silent()) return;
  if (as_json) text = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (!text.empty() && text.back() != '\n') text += '\n';
  const bool is_written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader that has seen enough, as `head` does, is no failure of the command.
  if (!is_written && errno != EPIPE) throw RunError("cannot write the result to standard output.");
}

void parse_and_run(const Commands& commands, int argc, const char* const* argv) {
  CLI::App app("Trains graph neural networks on graphs far larger than memory.", "ginex");
  app.set_version_flag("--version", "ginex " GINEX_VERSION "\nFeatures: " GINEX_FEATURES);
  app.require_subcommand(0, 1);
  bool as_json = false;
  for (const std::unique_ptr<Command>& command : commands) {
    const Command::Help help = command->help();
    CLI::App& subcommand = *app.add_subcommand(help.name, help.summary);
    subcommand.footer("Example: " + help.example);
    SubcommandFlags flags(subcommand);
    command->declare(flags);
    flags.add("--json", as_json, "Print the result as one JSON object");
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> named = app.get_subcommands();
    throw UsageError("{}. See ginex {}--help.", error.what(),
                     named.empty() ? "" : named.front()->get_name() + " ");
  }
  for (const std::unique_ptr<Command>& command : commands) {
    if (app.got_subcommand(command->help().name)) {
      print_result(*command, as_json);
      command->conclude();
      return;
    }
  }
  throw UsageError("name a command.\n\n{}", app.help());
}

int report(ExitCode code, const std::string& message) {
  abandon_world(code, message);
  return static_cast<int>(code);
}

}  // namespace

int run_command_line(const Commands& commands, int argc, const char* const* argv) {
  try {
    parse_and_run(commands, argc, argv);
    leave_world();
    return static_cast<int>(ExitCode::done);
  } catch (const Error& error) {
    return report(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return report(ExitCode::failure,
                  "the system has no more memory to give. Set a smaller memory budget.");
  } catch (const std::filesystem::filesystem_error& error) {
    return report(ExitCode::failure, error.path1().string() + ": " + error.code().message() + ".");
  } catch (const std::exception& error) {
    return report(ExitCode::failure, std::string("internal error: ") + error.what());
  }
}

}  // namespace ginex
