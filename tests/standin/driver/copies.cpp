// Copies and fills. With page-locked memory they are asynchronous; with pageable memory the call waits.
#include <cstring>

#include "host_memory.hpp"
#include "region.hpp"
#include "stream.hpp"

namespace standin {

// Checked when the call is made, and again when the GPU gets there, since a graph may outlive its memory.
class DeviceRange {
 public:
  DeviceRange(u64 address, size_t size) : address_(address), size_(size), context_(&current()) {
    find(INVALID_VALUE);
  }

  void write(const void* source) const {
    Place place = find(ILLEGAL_ADDRESS);
    memcpy(&place.region->data[place.offset], source, size_);
    memset(&place.region->written[place.offset], 1, size_);
  }

  void read(void* target) const {
    Place place = find(ILLEGAL_ADDRESS);
    const u8* written = place.region->written.get();
    if (auto* gap = static_cast<const u8*>(memchr(written + place.offset, 0, size_))) {
      report(format("unwritten memory: a download takes byte %zu of %s", size_t(gap - written),
                    place.region->name.c_str()));
      throw Failure{LAUNCH_FAILED};
    }
    memcpy(target, &place.region->data[place.offset], size_);
  }

  // Unwritten bytes may be moved about on the device, and stay unwritten.
  void copy_from(const DeviceRange& other) const {
    Place target = find(ILLEGAL_ADDRESS), source = other.find(ILLEGAL_ADDRESS);
    memcpy(&target.region->data[target.offset], &source.region->data[source.offset], size_);
    memcpy(&target.region->written[target.offset], &source.region->written[source.offset], size_);
  }

 private:
  Place find(Result otherwise) const {
    Place place = find_device_memory(address_, size_, *context_);
    if (place.region) return place;
    report(place.problem + ", in a copy");
    throw Failure{otherwise};
  }

  u64 address_;
  size_t size_;
  Context* context_;
};

// For work that does nothing when it is queued.
static Work later(Action action) {
  return [action] { return action; };
}

static Action queue_upload(DeviceRange target, HostRange source) {
  // What an earlier download is yet to bring may rightly differ from what is there now.
  std::vector<u8> promised;
  if (!source.awaits_download()) promised.assign(source.bytes(), source.bytes() + source.size);
  return [=] {
    if (!promised.empty() && memcmp(promised.data(), source.bytes(), source.size) != 0) {
      report("not synchronised: the host changed the source of an upload that was still queued");
    }
    target.write(source.bytes());
  };
}

static Action queue_download(HostRange target, DeviceRange source) {
  target.begin_download();
  return [=] {
    target.end_download();
    source.read(target.bytes());
  };
}

EXPORT int cuMemcpyHtoDAsync_v2(u64 address, const u8* host, size_t size, Handle handle) {
  return entry(format("cuMemcpyHtoDAsync %zu", size), [&] {
    auto stream = find_stream(handle);
    DeviceRange target(address, size);
    if (HostRange source = find_host_memory(host, size); source.block) {
      return stream->submit([=] { return queue_upload(target, source); });
    }
    stream->require_not_capturing();
    stream->queue.push_back(
        [target, staged = std::vector(host, host + size)] { target.write(staged.data()); });
  });
}

EXPORT int cuMemcpyDtoHAsync_v2(u8* host, u64 address, size_t size, Handle handle) {
  return entry(format("cuMemcpyDtoHAsync %zu", size), [&] {
    auto stream = find_stream(handle);
    DeviceRange source(address, size);
    if (HostRange target = find_host_memory(host, size); target.block) {
      return stream->submit([=] { return queue_download(target, source); });
    }
    stream->require_not_capturing();
    stream->queue.push_back([=] { source.read(host); });
    stream->finish();
  });
}

EXPORT int cuMemcpyDtoDAsync_v2(u64 to, u64 from, size_t size, Handle stream) {
  return entry(format("cuMemcpyDtoDAsync %zu", size), [&] {
    DeviceRange target(to, size), source(from, size);
    if (to < from + size && from < to + size) {
      report("race: the two ends of a copy overlap");
      throw Failure{INVALID_VALUE};
    }
    find_stream(stream)->submit(later([=] { target.copy_from(source); }));
  });
}

EXPORT int cuMemsetD8Async(u64 address, u8 byte, size_t size, Handle stream) {
  return entry(format("cuMemsetD8Async %zu", size), [&] {
    DeviceRange target(address, size);
    find_stream(stream)->submit(later([=] { target.write(std::vector(size, byte).data()); }));
  });
}

}  // namespace standin
