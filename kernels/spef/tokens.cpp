#include "spef/tokens.hpp"

namespace atlas::spef {
namespace {

// A short index stands for a long name, so without a limit a small file could ask for much work.
constexpr size_t kLongestName = 4096;
constexpr double kLargestValue = 1e12;  // pF or kilohms

}  // namespace

void Tokens::advance() {
  do {
    in_.take_while([](char c) { return is_space(c); });
  } while (in_.skip_comment() || (in_.peek() == '\\' && is_space(in_.peek(1)) && ++in_.at));
  const char* first = in_.at;
  const auto is_plain = [](char c) { return uint8_t(c) > '/' || (!is_space(c) && c != '/'); };
  if (in_.peek() == '"') {
    in_.take_string();
  } else {
    // A slash divides a name, but after a number it may begin a comment.
    for (in_.take_while(is_plain); in_.peek() == '/'; in_.take_while(is_plain)) {
      if (is_digit(*first) && (in_.peek(1) == '/' || in_.peek(1) == '*')) break;
      ++in_.at;
    }
  }
  text = {first, size_t(in_.at - first)};
}

std::string_view Tokens::take(const char* what) {
  if (!at_data()) expected(what);
  const std::string_view token = text;
  advance();
  return token;
}

bool Tokens::accept(std::string_view keyword) {
  if (text != keyword) return false;
  advance();
  return true;
}

std::optional<Pair> Tokens::as_value() const {
  if (const std::optional<double> single = to_number(text)) return Pair{*single, *single};
  const size_t first = text.find(':'), last = text.rfind(':');
  if (first == last) return std::nullopt;
  const std::optional<double> best = to_number(text.substr(0, first));
  const std::optional<double> worst = to_number(text.substr(last + 1));
  if (!best || !worst || !to_number(text.substr(first + 1, last - first - 1))) return std::nullopt;
  return Pair{*best, *worst};
}

Pair Tokens::take_value(double unit) {
  std::optional<Pair> value = as_value();
  if (!value) expected("a number or a triplet");
  for (double& each : *value) {
    each *= unit;
    if (!(std::abs(each) <= kLargestValue))
      fail(Fault::kSyntax, shown(text) + " is too large", "check the units");
  }
  advance();
  return *value;
}

void Tokens::expected(const std::string& what) {
  fail(Fault::kSyntax, "expected " + what + ", found " + (text.empty() ? "the end of the file" : shown(text)),
       "check that the file is SPEF and is complete");
}

void Spelling::define(std::string_view index, std::string_view name) {
  const size_t number = indices_.intern(index);
  names_.resize(indices_.size());
  names_[number] = name;
}

std::string_view Spelling::mapped(std::string_view token, Tokens& in) const {
  if (!token.starts_with('*') || !std::ranges::all_of(token.substr(1), is_digit)) return token;
  const int32_t number = indices_.find(token);
  if (number < 0)
    in.fail(Fault::kSyntax, shown(token) + " is not in the *NAME_MAP", "extract the design again");
  return names_[number];
}

void Spelling::append(std::string_view name, Tokens& in) {
  if (name.size() > kLongestName) in.fail(Fault::kOversized, "a name is past the limit of 4,096 bytes", "");
  const size_t before = spelled_.size();
  spelled_.append(name);
  char* out = spelled_.data() + before;
  const char to_slash = divider, to_open = bus_open, to_close = bus_close;  // `out` might alias the fields
  for (size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    const bool is_escape = c == '\\' && at + 1 < name.size();
    *out++ = is_escape ? name[++at] : c == to_slash ? '/' : c == to_open ? '[' : c == to_close ? ']' : c;
  }
  spelled_.resize(out - spelled_.data());
}

std::string_view Spelling::of_net(std::string_view token, Tokens& in) {
  spelled_.clear();
  const std::string_view name = mapped(token, in);
  append(name.substr(name.starts_with(divider)), in);  // a path may begin at the root
  return spelled_;
}

std::string_view Spelling::of_node(std::string_view token, Tokens& in) {
  token = mapped(token, in).substr(0, 2 * kLongestName + 2);
  size_t split = token.rfind(delimiter);
  while (split != token.npos && split > 0 && token[split - 1] == '\\')
    split = token.rfind(delimiter, split - 1);
  of_net(token.substr(0, split), in);
  if (split != token.npos) {
    spelled_ += kPinMark;
    append(mapped(token.substr(split + 1), in), in);
  }
  return spelled_;
}

}  // namespace atlas::spef
