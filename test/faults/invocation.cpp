#include "invocation.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <sstream>
#include <stdexcept>

#include "commands.hpp"

namespace ginex::test {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kSecondsOfAHang = 300;

class Redirection {
 public:
  Redirection(int descriptor, const File& to) : descriptor_(descriptor), saved_(::dup(descriptor)) {
    ::dup2(to.descriptor(), descriptor);
  }

  ~Redirection() {
    ::dup2(saved_, descriptor_);
    ::close(saved_);
  }

  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;

 private:
  int descriptor_;
  int saved_;
};

int run_line(const std::string& line) {
  std::vector<std::string> words = {"ginex"};
  std::istringstream stream(line + " --json");
  for (std::string word; stream >> word; words.push_back(word)) {
    if (word.find('=') != std::string::npos) words.emplace_back("--set");
  }
  std::vector<const char*> argv;
  argv.reserve(words.size());
  for (const std::string& word : words) argv.push_back(word.c_str());

  Commands commands;
  for (const auto make : {generate_command, preprocess_command, partition_command, sample_command,
                          inspect_command, train_command, predict_command}) {
    commands.push_back(make());
  }
  return run_command_line(commands, static_cast<int>(argv.size()), argv.data());
}

std::string text_of(const File& file) {
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace

Invocation::Invocation(fs::path folder, std::string line)
    : folder_(std::move(folder)),
      line_(std::move(line)),
      out_(File::scratch(fs::temp_directory_path())),
      err_(File::scratch(fs::temp_directory_path())) {
  std::fflush(nullptr);
}

Invocation::~Invocation() {
  if (child_ == 0) return;
  signal(SIGKILL);
  ::waitpid(child_, nullptr, 0);
}

int Invocation::execute(Disk& disk) const {
  const Redirection out(STDOUT_FILENO, out_);
  const Redirection err(STDERR_FILENO, err_);
  const ScopedSystemCalls scope(disk);
  const fs::path before = fs::current_path();
  fs::current_path(folder_);
  ::alarm(kSecondsOfAHang);
  const int exit_code = run_line(line_);
  ::alarm(0);
  fs::current_path(before);
  return exit_code;
}

Outcome Invocation::outcome(int exit_code) const {
  return {.exit_code = exit_code, .out = text_of(out_), .err = notes()};
}

std::string Invocation::notes() const { return text_of(err_); }

Outcome Invocation::run(Disk& disk) { return outcome(execute(disk)); }

void Invocation::start(Disk& disk) {
  const pid_t child = ::fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child == 0) [&]() noexcept { ::_exit(execute(disk)); }();
  child_ = child;
}

void Invocation::signal(int signal) const {
  if (child_ > 0) ::kill(child_, signal);
}

std::optional<Outcome> Invocation::wait() {
  int status = 0;
  ::waitpid(child_, &status, WUNTRACED);
  if (WIFSTOPPED(status)) return std::nullopt;
  child_ = 0;
  return outcome(WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
}

}  // namespace ginex::test
