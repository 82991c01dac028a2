#include "ginex/base/wrap.hpp"

#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "ginex/base/progress.hpp"

namespace ginex {

std::string wrapped(std::string text, std::size_t indent) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view fitting = std::string_view(text).substr(start, kLineColumns + 1);
    const std::size_t comma = fitting.rfind(", ") + 1;
    const std::size_t cut = comma > kLineColumns * 3 / 4 ? comma : fitting.rfind(' ');
    const bool breaks = end - start > kLineColumns && cut > indent && cut < fitting.size();
    if (breaks) text.replace(start + cut, 1, "\n" + std::string(indent, ' '));
    start = (breaks ? start + cut : end) + 1;
  }
  return text;
}

std::string for_terminal(std::string text, int descriptor, std::size_t indent) {
  return ::isatty(descriptor) == 1 ? wrapped(std::move(text), indent) : text;
}

}  // namespace ginex
