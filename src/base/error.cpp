#include "ginex/base/error.hpp"

#include <fmt/format.h>

namespace ginex {

Error::Error(ExitCode code, fmt::string_view format, fmt::format_args arguments)
    : Error(code, fmt::vformat(format, arguments)) {}

}  // namespace ginex
