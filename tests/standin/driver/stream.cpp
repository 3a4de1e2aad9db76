// Streams, events and graphs.
#include "stream.hpp"

#include <chrono>
#include <utility>

namespace standin {

struct Event {
  Context* context;
  std::shared_ptr<Stream> stream = nullptr;  // where it was last recorded
  bool captured = false;
  int pending = 0;
  std::chrono::steady_clock::time_point time = {};
};

struct Graph {
  Context* context;
  std::vector<Work> work;
};

static Registry<Stream> streams("stream");
static Registry<Event> events("event");
static Registry<Graph> graphs("graph"), executables("executable graph");

void Stream::submit(Work work) {
  require(capture != invalidated, STREAM_CAPTURE_INVALIDATED);
  if (capture == capturing) {
    captured.push_back(std::move(work));
  } else {
    queue.push_back(work());
  }
}

static void run_next(Stream& stream) {
  Action action = std::move(stream.queue.front());
  stream.queue.pop_front();
  stream.polled = false;
  try {
    action();
  } catch (const Failure& fault) {
    stream.context->sticky = fault.result;
    throw;
  }
}

void Stream::finish() {
  while (!queue.empty()) run_next(*this);
}

void Stream::require_not_capturing() {
  if (capture == idle) return;
  capture = invalidated;
  throw Failure{STREAM_CAPTURE_UNSUPPORTED};
}

std::shared_ptr<Stream> find_stream(Handle handle) { return streams.at(handle); }

void finish_all_streams(Context& context) {
  for (auto& [handle, stream] : streams.objects) {
    if (stream->context == &context) stream->finish();
  }
}

void report_stream_leaks() {
  streams.report_leaks();
  events.report_leaks();
  graphs.report_leaks();
  executables.report_leaks();
}

EXPORT int cuStreamCreate(Handle* stream, unsigned flags) {
  return entry("cuStreamCreate", [&] {
    require(flags <= 1, INVALID_VALUE);
    *stream = streams.add({&current()});
  });
}

EXPORT int cuStreamDestroy_v2(Handle stream) {
  return entry("cuStreamDestroy", [&] {
    streams.at(stream)->finish();
    streams.remove(stream);
  });
}

EXPORT int cuStreamSynchronize(Handle stream) {
  return entry("cuStreamSynchronize", [&] {
    streams.at(stream)->require_not_capturing();
    streams.at(stream)->finish();
  });
}

EXPORT int cuStreamQuery(Handle handle) {
  return entry("cuStreamQuery", [&] {
    auto stream = streams.at(handle);
    stream->require_not_capturing();
    require(stream->queue.empty() || std::exchange(stream->polled, true), NOT_READY);
    stream->finish();
  });
}

EXPORT int cuEventCreate(Handle* event, unsigned flags) {
  return entry("cuEventCreate", [&] {
    require(flags <= 1, NOT_SUPPORTED);
    *event = events.add({&current()});
  });
}

EXPORT int cuEventDestroy_v2(Handle event) {
  return entry("cuEventDestroy", [&] { events.remove(event); });
}

EXPORT int cuEventRecord(Handle handle, Handle stream) {
  return entry("cuEventRecord", [&] {
    auto event = events.at(handle);
    event->stream = streams.at(stream);
    // In a capture an event only marks an order. It is never reached, and has no time.
    event->captured = event->stream->capture != Stream::idle;
    if (event->captured) return;
    ++event->pending;
    event->stream->queue.push_back([event] {
      --event->pending;
      event->time = std::chrono::steady_clock::now();
    });
  });
}

EXPORT int cuEventSynchronize(Handle handle) {
  return entry("cuEventSynchronize", [&] {
    auto event = events.at(handle);
    require(!event->captured, CAPTURED_EVENT);
    while (event->pending && !event->stream->queue.empty()) run_next(*event->stream);
  });
}

EXPORT int cuEventElapsedTime_v2(float* milliseconds, Handle from, Handle to) {
  return entry("cuEventElapsedTime", [&] {
    auto start = events.at(from), end = events.at(to);
    require(!start->captured && !end->captured, CAPTURED_EVENT);
    require(start->stream && end->stream, INVALID_HANDLE);
    require(!start->pending && !end->pending, NOT_READY);
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  });
}

EXPORT int cuEventElapsedTime(float* milliseconds, Handle from, Handle to) {
  return cuEventElapsedTime_v2(milliseconds, from, to);
}

EXPORT int cuStreamBeginCapture_v2(Handle handle, int mode) {
  return entry("cuStreamBeginCapture", [&] {
    constexpr int relaxed = 2;
    require(mode == relaxed, NOT_SUPPORTED);  // the other modes forbid more than is checked here
    require(streams.at(handle)->capture == Stream::idle, ILLEGAL_STATE);
    streams.at(handle)->capture = Stream::capturing;
  });
}

EXPORT int cuStreamEndCapture(Handle handle, Handle* graph) {
  return entry("cuStreamEndCapture", [&] {
    auto stream = streams.at(handle);
    auto work = std::exchange(stream->captured, {});
    auto state = std::exchange(stream->capture, Stream::idle);
    require(state != Stream::idle, ILLEGAL_STATE);
    require(state != Stream::invalidated, STREAM_CAPTURE_INVALIDATED);
    *graph = graphs.add({stream->context, std::move(work)});
  });
}

EXPORT int cuGraphInstantiateWithFlags(Handle* executable, Handle graph, unsigned long long flags) {
  return entry("cuGraphInstantiate", [&] {
    require(flags == 0, NOT_SUPPORTED);
    *executable = executables.add(*graphs.at(graph));
  });
}

EXPORT int cuGraphUpload(Handle executable, Handle stream) {
  return entry("cuGraphUpload", [&] {
    executables.at(executable);
    streams.at(stream)->require_not_capturing();
  });
}

EXPORT int cuGraphLaunch(Handle executable, Handle handle) {
  return entry("cuGraphLaunch", [&] {
    auto stream = streams.at(handle);
    stream->require_not_capturing();
    for (const Work& work : executables.at(executable)->work) stream->submit(work);
  });
}

EXPORT int cuGraphDestroy(Handle graph) {
  return entry("cuGraphDestroy", [&] { graphs.remove(graph); });
}

EXPORT int cuGraphExecDestroy(Handle executable) {
  return entry("cuGraphExecDestroy", [&] { executables.remove(executable); });
}

}  // namespace standin
