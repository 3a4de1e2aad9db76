// The nodes of a net, from their names.
#pragma once

#include "names/interner.hpp"
#include "spef/spelling.hpp"

namespace atlas::spef {

// Numbers the nodes of one net after another. Most are found as they are written, with no spelling or
// hashing.
class Nodes {
 public:
  int32_t first = 0, end = 0;  // of the net in hand

  Nodes(const Header& header, Spelling& spelling) : header_(header), spelling_(spelling) {}

  void start_net(std::string_view token, std::string_view name) {
    first = end;
    written_net_ = token.ends_with('\\') ? "" : token;
    net_ = name;
    names_.clear(), named_.clear(), terminals_.clear();
  }

  // These two make the node if it is new.
  int32_t written(std::string_view token) {
    const int32_t node = at_a_glance(token);
    return node >= 0 ? node : called(spelling_.of_node(token));
  }
  int32_t terminal(std::string_view token, std::string_view name) {
    const int32_t node = called(name);
    if (terminals_.size() < kFewTerminals) terminals_.emplace_back(token, node);
    return node;
  }

  // The node, or -1 if it is another net's.
  int32_t own(std::string_view token) {
    if (const int32_t node = at_a_glance(token); node >= 0) return node;
    const std::string_view name = spelling_.of_node(token);
    return is_under(name, net_, Spelling::kPinMark) || names_.find(name) >= 0 ? called(name) : -1;
  }

 private:
  static constexpr size_t kFewTerminals = 8, kFewNodes = 1 << 16;

  static bool is_under(std::string_view name, std::string_view net, char mark) {
    return name.size() > net.size() && name[net.size()] == mark && name.starts_with(net);
  }

  // An inner node, such as `net:12`, or -1.
  int32_t numbered(std::string_view name, std::string_view net, char mark) {
    if (net.empty() || !is_under(name, net, mark)) return -1;
    const std::optional<uint64_t> number = to_index(name.substr(net.size() + 1));
    if (!number || *number >= kFewNodes) return -1;
    if (*number >= numbered_.size()) numbered_.resize(*number + 1, -1);
    if (numbered_[*number] < first) numbered_[*number] = end++;
    return numbered_[*number];
  }

  int32_t at_a_glance(std::string_view token) {
    if (const int32_t node = numbered(token, written_net_, header_.delimiter); node >= 0) return node;
    for (const auto& [written, node] : terminals_) {
      if (written == token) return node;
    }
    return -1;
  }

  int32_t called(std::string_view name) {
    if (const int32_t node = numbered(name, net_, Spelling::kPinMark); node >= 0) return node;
    const size_t row = names_.intern(name);
    if (row == named_.size()) named_.push_back(end++);
    return named_[row];
  }

  const Header& header_;
  Spelling& spelling_;
  std::string_view written_net_;
  std::string net_;
  std::vector<int32_t> numbered_;  // a node below `first` is left from an earlier net
  std::vector<std::pair<std::string_view, int32_t>> terminals_;
  Interner names_;
  std::vector<int32_t> named_;  // by row of `names_`
};

}  // namespace atlas::spef
