// Runs the CPU engine or the sampler on jobs that test_arm.py has laid out in files, and leaves the results
// in those files. It stands in for the Python extension, so that no Arm Python is needed.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "sampling/cpu/sampler.hpp"
#include "timing/cpu/engine.hpp"

using namespace atlas;

namespace {

struct Header {
  int is_sampling, is_neon;
  int counts[6];
  std::uintptr_t offsets[32];  // of the arrays, from the start of the file; 0 for an empty one
};

// A struct of pointers to the first arrays.
template <class Struct>
Struct pointers(char* file, const Header& header, int first = 0) {
  std::array<char*, sizeof(Struct) / sizeof(char*)> addresses;
  for (char*& address : addresses) {
    const auto offset = header.offsets[first++];
    address = offset ? file + offset : nullptr;
  }
  return std::bit_cast<Struct>(addresses);
}

void run(char* file) {
  const Header& header = *reinterpret_cast<Header*>(file);
  const InstructionSet set = header.is_neon ? instruction_sets().back() : InstructionSet::portable;
  const int* n = header.counts;
  if (header.is_sampling) {
    using namespace sampling;
    constexpr int kAfterProgram = sizeof(Program) / sizeof(char*);
    Sampler sampler(pointers<Program>(file, header), {n[0], n[1], n[2], n[3], n[4]}, set, 2);
    sampler.run(*pointers<Variation*>(file, header, kAfterProgram),
                {pointers<Worst*>(file, header, kAfterProgram + 1), std::size_t(2 * n[5])});
  } else {
    Engine engine(pointers<Layout<double>>(file, header), n[0], n[1], set, 2);
    engine.begin({2, true});
    engine.run_levels(0, n[0]);
  }
}

}  // namespace

int main(int count, char** paths) {
  if (instruction_sets().back() != InstructionSet::neon) return 1;
  for (int at = 1; at < count; ++at) {
    const int file = open(paths[at], O_RDWR);
    run(static_cast<char*>(
        mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)));
    close(file);
  }
}
