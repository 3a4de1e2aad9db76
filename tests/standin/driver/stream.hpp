// Streams run their work as late as a real driver may: not until something waits for it.
#pragma once

#include <deque>
#include <functional>

#include "context.hpp"

namespace standin {

// What happens when the GPU gets to a piece of work. It throws Failure if the device faults.
using Action = std::function<void()>;
// What happens when the work is queued. A graph keeps this, and calls it at each replay.
using Work = std::function<Action()>;

struct Stream {
  Context* context;
  std::deque<Action> queue = {};
  bool polled = false;  // the first poll always finds queued work unfinished
  enum { idle, capturing, invalidated } capture = idle;
  std::vector<Work> captured = {};

  void submit(Work work);
  void finish();
  // Refuses a call that capture does not allow, and so spoils the capture.
  void require_not_capturing();
};

std::shared_ptr<Stream> find_stream(Handle handle);
void finish_all_streams(Context& context);

}  // namespace standin
