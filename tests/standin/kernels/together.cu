// Correct kernels, whose threads work together or reach for every kind of memory.

struct Scale {
  const double* in;
  double* out;
  unsigned count;
  double factors[4];
};

extern "C" __global__ void scale(const __grid_constant__ Scale job, double offset) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < job.count) job.out[i] = job.in[i] * job.factors[i % 4] + offset;
}

extern "C" __global__ __launch_bounds__(64) void increment(int* values) {
  ++values[blockIdx.x * blockDim.x + threadIdx.x];
}

extern "C" __global__ void positions(unsigned* out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = block << 16 | thread;
}

extern "C" __global__ void block_sums(const int* in, int* sums, int* odd_counts) {
  extern __shared__ int partial[];
  const int own = in[blockIdx.x * blockDim.x + threadIdx.x];
  partial[threadIdx.x] = own;
  const int odd = __syncthreads_count(own & 1);
  for (unsigned half = blockDim.x / 2; half; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = partial[0];
    odd_counts[blockIdx.x] = odd;
  }
}

// One warp. Row k of `out` is the result of the k-th instruction.
extern "C" __global__ void warp_wide(const int* in, int* out) {
  const int lane = threadIdx.x, own = in[lane];
  const unsigned quad = 0xfu << (lane & 28);
  out += lane;
  out[0] = __shfl_xor_sync(~0u, own, 5);
  out[32] = __shfl_up_sync(~0u, own, 3, 8);
  out[64] = __shfl_down_sync(~0u, own, 3, 16);
  out[96] = __shfl_sync(quad, own, 2, 4);
  out[128] = __ballot_sync(~0u, own & 1);
  out[160] = __any_sync(quad, own % 5 == 0) + 2 * __all_sync(quad, own % 5 != 1);
  // Each quad takes its own number of turns.
  int total = own;
  for (int turn = 0; turn < lane / 4; ++turn) total += __shfl_xor_sync(quad, total, 1);
  out[192] = total;
  out[224] = __match_any_sync(~0u, own % 3);
}

extern "C" __global__ void atomics(const long long* in, long long* wide, int* narrow, unsigned* tickets) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  auto* unsigned_wide = reinterpret_cast<unsigned long long*>(wide);
  atomicMin(wide, in[i]);
  atomicMax(wide + 1, in[i]);
  atomicMax(unsigned_wide + 2, in[i]);
  atomicAdd(unsigned_wide + 3, in[i]);
  atomicMin(narrow, int(in[i]));
  atomicOr(narrow + 1, 1 << i % 20);
  tickets[atomicAdd(narrow + 2, 1)] = i;
}

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ const short steps[4] = {-1, 10, -100, 0};

__device__ __noinline__ int2 look_up(const int* table, int key) { return {table[key % 16], primes[key % 4]}; }

extern "C" __global__ void tables_and_calls(const int* keys, int* out) {
  const int key = keys[threadIdx.x];
  int squares[16];
  for (int i = 0; i < 16; ++i) squares[i] = i * i + key;
  const int2 first = look_up(squares, key), second = look_up(squares, key / 16);
  out[threadIdx.x] = first.x * first.y + second.x + steps[key % 4];
}
