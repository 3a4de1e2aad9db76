// Reads a SPEF file as it arrives, on several threads, and never holds more than a little of its text.
//
// The text is cut into pieces at lines that begin with *D_NET. Such a line may lie in a comment, and a piece
// may hold a header entry; then that piece fails, and the text from there is read again in order.
#pragma once

#include "names/interner.hpp"
#include "spef/scan.hpp"
#include "timing/cpu/pool.hpp"

namespace atlas::spef {

class Reader {
 public:
  // The values do not depend on `threads` or `piece_bytes`.
  Reader(std::string file, int threads, size_t piece_bytes);

  void feed(std::string_view text);
  Parasitics finish();

 private:
  // These return how many bytes they have read, from the start of `text`.
  size_t read_side_by_side(std::string_view text);
  size_t read_in_order(std::string_view text, bool is_last);

  void append(const Parasitics& piece, int64_t line_offset);

  const std::string file_;
  const size_t piece_bytes_, batch_bytes_;
  Pool pool_;
  std::string waiting_;
  size_t wanted_bytes_;
  int64_t line_ = 1;  // at which `waiting_` begins
  bool has_begun_ = false;
  Header header_;
  Interner pin_names_;
  Parasitics all_;
};

}  // namespace atlas::spef
