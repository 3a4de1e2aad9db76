// What the host and the GPU tell each other about one propagation. It lives in device memory, so one CUDA
// graph serves every propagation. backends/cuda/mailbox.py is the host's side.
#pragma once

#include "timing/layout.hpp"

namespace atlas {

struct Control {
  Epoch epoch;
  int first_level;  // the worklist kernel leaves here the level from which the level kernels must go on
  int cone;         // evaluate only the nodes that are stamped as seeds or have a changed source
  int first_overflow;
  int evaluated;  // in a cone
  int changed;
  int levels;  // that the worklist kernel has visited
};

constexpr int kMostListed = 1024;  // nodes in a cone that one block walks
constexpr int kWriteWords = 2048;

// All that a small cone needs goes to the GPU in one copy, and its outcome comes back in one.
struct Mailbox {
  Control control;
  int listed[kMostListed];  // the seeds, and then the nodes that changed, in no order
  int seeds;
  int write_words;
  // Rows to replace first. Each write is an array's address in two words, the words in a row, the number of
  // rows, their indices and then their words.
  unsigned writes[kWriteWords];
};

}  // namespace atlas
