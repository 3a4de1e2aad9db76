#include "spef/reader.hpp"

namespace atlas::spef {
namespace {

constexpr size_t kMostElements = 500'000'000;  // of nodes, and of resistors
constexpr std::string_view kNetLine = "\n*D_NET";

// Just past the end of the line before a net, or the size of the text.
size_t next_cut(std::string_view text, size_t from) {
  return std::min(text.find(kNetLine, from), text.size() - 1) + 1;
}

template <class Change>
void extend(std::vector<int32_t>& all, std::span<const int32_t> more, Change change) {
  all.insert(all.end(), more.begin(), more.end());
  for (int32_t& each : std::span(all).last(more.size())) each = change(each);
}

auto plus(int64_t offset) {
  return [offset](int32_t value) { return int32_t(std::min<int64_t>(value + offset, INT32_MAX)); };
}

void extend(Names& all, const Names& more) {
  for (const int64_t end : std::span(more.start).subspan(1)) all.start.push_back(all.blob.size() + end);
  all.blob.insert(all.blob.end(), more.blob.begin(), more.blob.end());
}

bool has_triplets(const std::vector<double>& pairs) {
  bool differs = false;
  for (size_t at = 0; at < pairs.size(); at += 2) differs |= pairs[at] != pairs[at + 1];
  return differs;
}

// Most files have no triplets, and then need half the memory.
void narrow(Parasitics& piece) {
  if (has_triplets(piece.capacitance) || has_triplets(piece.resistance)) return;
  for (std::vector<double>* values : {&piece.capacitance, &piece.resistance}) {
    for (size_t at = 0; at < values->size() / 2; ++at) (*values)[at] = (*values)[2 * at];
    values->resize(values->size() / 2);
  }
  piece.columns = 1;
}

// Gives each value from `first` on a second column.
void widen(std::vector<double>& values, size_t first) {
  const size_t count = values.size() - first;
  values.resize(first + 2 * count);
  for (size_t at = 2 * count; at-- > 0;) values[first + at] = values[first + at / 2];
}

}  // namespace

Reader::Reader(std::string file, int threads, size_t piece_bytes)
    : file_(std::move(file)),
      piece_bytes_(piece_bytes),
      batch_bytes_(8 * piece_bytes * std::max(threads, 1)),
      pool_(threads),
      wanted_bytes_(batch_bytes_) {
  all_.columns = 1;
}

void Reader::feed(std::string_view text) {
  waiting_ += text;
  if (waiting_.size() < wanted_bytes_) return;
  std::string_view whole_nets(waiting_.data(), waiting_.rfind(kNetLine) + 1);
  const size_t size = whole_nets.size();
  whole_nets.remove_prefix(read_side_by_side(whole_nets));
  whole_nets.remove_prefix(read_in_order(whole_nets, false));
  waiting_.erase(0, size - whole_nets.size());
  wanted_bytes_ = std::max(batch_bytes_, 2 * waiting_.size());  // so that a long entry takes few tries
}

Parasitics Reader::finish() {
  read_in_order(std::string_view(waiting_).substr(read_side_by_side(waiting_)), true);
  waiting_ = {};
  all_.pin_names = pin_names_.names();
  return std::move(all_);
}

size_t Reader::read_side_by_side(std::string_view text) {
  if (text.empty()) return 0;
  size_t done = has_begun_ ? 0 : read_in_order(text.substr(0, next_cut(text, 0)), false);
  if (!has_begun_) return 0;
  struct Piece {
    std::string_view text;
    std::optional<Parasitics> found;
    int64_t lines;
  };
  std::vector<Piece> pieces;
  for (size_t first = done; first < text.size(); first += pieces.back().text.size()) {
    pieces.push_back({text.substr(first, next_cut(text, first + piece_bytes_) - first), {}, 0});
  }
  try {
    pool_.run_pieces(0, pieces.size(), 1, [&](int, size_t at, size_t) {
      Tokens in(pieces[at].text, file_, 1);
      in.advance();
      Parasitics found = scan(in, header_, nullptr);
      narrow(found);
      pieces[at].lines = in.line() - 1;
      pieces[at].found = std::move(found);
    });
  } catch (const Fault&) {  // reading in order will meet it again, if it is real
  }
  for (const Piece& piece : pieces) {
    if (!piece.found) break;
    append(*piece.found, line_ - 1);
    line_ += piece.lines, done += piece.text.size();
  }
  return done;
}

size_t Reader::read_in_order(std::string_view text, bool is_last) {
  if (text.empty() && (has_begun_ || !is_last)) return 0;
  Header header = header_;
  Tokens in(text, file_, line_);
  Parasitics found;
  try {
    in.advance();
    if (!has_begun_ && in.text != "*SPEF") in.expected("*SPEF");
    found = scan(in, header, &header);
  } catch (const Fault&) {
    if (is_last || !in.is_cut_short()) throw;
    return 0;
  }
  narrow(found);
  append(found, 0);
  header_ = std::move(header), line_ = in.line(), has_begun_ = true;
  return text.size();
}

void Reader::append(const Parasitics& piece, int64_t line_offset) {
  const size_t nodes = all_.net_node_start.back(), resistors = all_.net_resistor_start.back();
  if (std::max(nodes + piece.net_node_start.back(), resistors + piece.net_resistor_start.back()) >
      kMostElements) {
    throw Fault(Fault::kOversized,
                place(file_, line_) + "more nodes or resistors than the limit of 500,000,000");
  }
  for (const auto values : {&Parasitics::capacitance, &Parasitics::resistance}) {
    std::vector<double>& all = all_.*values;
    if (all_.columns < piece.columns) widen(all, 0);
    all.insert(all.end(), (piece.*values).begin(), (piece.*values).end());
    if (all_.columns > piece.columns) widen(all, all.size() - (piece.*values).size());
  }
  all_.columns = std::max(all_.columns, piece.columns);

  std::vector<int32_t> pins(piece.pin_names.size());
  for (size_t pin = 0; pin < pins.size(); ++pin) pins[pin] = pin_names_.intern(piece.pin_names[pin]);
  const int32_t instances = all_.instance_names.size();
  extend(all_.terminal_pin, piece.terminal_pin, [&](int32_t pin) { return pins[pin]; });
  extend(all_.terminal_instance, piece.terminal_instance,
         [=](int32_t row) { return row < 0 ? row : row + instances; });
  extend(all_.terminal_net, piece.terminal_net, plus(all_.net_line.size()));
  extend(all_.terminal_node, piece.terminal_node, plus(nodes));
  extend(all_.resistor_nodes, piece.resistor_nodes, [=](int32_t node) { return node + int32_t(nodes); });
  extend(all_.net_node_start, std::span(piece.net_node_start).subspan(1), plus(nodes));
  extend(all_.net_resistor_start, std::span(piece.net_resistor_start).subspan(1), plus(resistors));
  extend(all_.net_line, piece.net_line, plus(line_offset));
  extend(all_.net_names, piece.net_names), extend(all_.instance_names, piece.instance_names);
  for (int oddity = 0; oddity < kOddities; ++oddity) {
    if (all_.oddity_count[oddity] == 0) all_.oddity_line[oddity] = piece.oddity_line[oddity] + line_offset;
    all_.oddity_count[oddity] += piece.oddity_count[oddity];
  }
}

}  // namespace atlas::spef
