#pragma once

#include <string>

namespace ginex::test {

/// The message of the `Expected` that `action` throws, or a text that says it threw nothing.
template <class Expected, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace ginex::test
