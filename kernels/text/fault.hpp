// What a reader has to say about its input. atlas_cli/formats/faults.py gives each its code.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace atlas {

struct Fault : std::exception {
  // Errors are thrown; warnings are collected.
  enum Kind {
    kSyntax,
    kUnsupported,
    kOversized,
    kLink,
    kTop,
    kWidthWarning,
    kPinOrderWarning,
    kShadowWarning,
  };

  Kind kind;
  std::string message, hint;

  Fault(Kind kind, std::string message, std::string hint = {})
      : kind(kind), message(std::move(message)), hint(std::move(hint)) {}
  const char* what() const noexcept override { return message.c_str(); }
};

using Faults = std::vector<Fault>;  // thrown by a stage that goes on after its first error

// "file:line: ", to begin a message.
inline std::string place(std::string_view file, int64_t line) {
  return std::string(file) + ":" + std::to_string(line) + ": ";
}

// A piece of the input, short and printable.
inline std::string shown(std::string_view text) {
  constexpr size_t kLongest = 120;
  std::string out = "'";
  for (const char c : text.substr(0, kLongest)) out += uint8_t(c) < ' ' || c == '\x7f' ? '?' : c;
  return out + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace atlas
