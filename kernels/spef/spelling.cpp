#include "spef/spelling.hpp"

namespace atlas::spef {

void NameMap::define(uint64_t index, std::string_view name) {
  if (index >= counted_.size() && index < 8 * names_.size() + 4096) counted_.resize(index + 1, -1);
  (index < counted_.size() ? counted_[index] : scattered_[index]) = names_.size();
  names_.add(name);
}

std::optional<std::string_view> NameMap::find(uint64_t index) const {
  if (index < counted_.size() && counted_[index] >= 0) return names_[counted_[index]];
  const auto found = scattered_.find(index);
  return found == scattered_.end() ? std::nullopt : std::optional(names_[found->second]);
}

std::string_view Spelling::mapped(std::string_view token) const {
  const std::optional<uint64_t> index = token.starts_with('*') ? to_index(token.substr(1)) : std::nullopt;
  if (!index) return token;
  const std::optional<std::string_view> name = header_.name_map.find(*index);
  if (!name) in_.fail(Fault::kSyntax, shown(token) + " is not in the *NAME_MAP", "extract the design again");
  return *name;
}

char* Spelling::write(std::string_view name, char* out) const {
  if (name.size() > kLongestName) in_.fail(Fault::kOversized, "a name is past the limit of 4,096 bytes", "");
  // Copies, since the compiler must assume that `out` points into the header.
  const char divider = header_.divider, open = header_.bus_open, close = header_.bus_close;
  for (size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    const bool is_escape = c == '\\' && at + 1 < name.size();
    *out++ = is_escape ? name[++at] : c == divider ? '/' : c == open ? '[' : c == close ? ']' : c;
  }
  return out;
}

std::string_view Spelling::of_net(std::string_view token) {
  const std::string_view name = mapped(token);
  return {spelled_,
          write(name.substr(name.starts_with(header_.divider)), spelled_)};  // it may begin at the root
}

std::string_view Spelling::of_node(std::string_view token) {
  token = mapped(token).substr(0, 2 * kLongestName + 2);
  size_t split = token.rfind(header_.delimiter);
  while (split != token.npos && split > 0 && token[split - 1] == '\\')
    split = token.rfind(header_.delimiter, split - 1);
  char* end = spelled_ + of_net(token.substr(0, split)).size();
  if (split != token.npos) {
    *end++ = kPinMark;
    end = write(mapped(token.substr(split + 1)), end);
  }
  return {spelled_, end};
}

}  // namespace atlas::spef
