// Each kernel is right when `bug` is 0, and has the bug in its name otherwise. `data` holds 256 ints.
#define KERNEL(name) extern "C" __global__ void name(int* data, int bug)
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(write_past_the_end) { data[INDEX + 128 + bug] = 1; }

KERNEL(read_before_the_start) { data[INDEX + 128] = data[int(INDEX) - bug]; }

KERNEL(misaligned_vector) {
  if (INDEX == 0) *reinterpret_cast<int4*>(data + bug) = {1, 2, 3, bug};
}

KERNEL(past_shared_memory) {
  __shared__ int tile[64];
  tile[threadIdx.x + bug] = INDEX;
  __syncthreads();
  data[INDEX] = tile[63 - threadIdx.x];
}

KERNEL(past_a_local_array) {
  int own[32];
  for (int i = 0; i < 32; ++i) own[i] = i * bug;
  data[INDEX] = own[data[INDEX] % 32 + 32 * bug];
}

KERNEL(unwritten_shared_memory) {
  __shared__ int tile[64];
  if (threadIdx.x >= bug) tile[threadIdx.x] = INDEX;
  __syncthreads();
  data[INDEX] = tile[63 - threadIdx.x];
}

KERNEL(blocks_write_the_same_place) { data[bug ? threadIdx.x : INDEX] = INDEX; }

KERNEL(blocks_raise_different_flags) { data[0] = 1 + bug * blockIdx.x; }

KERNEL(threads_share_a_byte) { reinterpret_cast<char*>(data)[INDEX >> bug] = char(INDEX); }

KERNEL(reads_a_later_block) {
  data[INDEX] = 7;
  __syncthreads();
  if (blockIdx.x == 0) data[128 + INDEX] = data[(threadIdx.x ^ 1) + 64 * bug];
}

KERNEL(reads_an_earlier_block) {
  data[INDEX] = 7;
  __syncthreads();
  if (blockIdx.x == 1) data[128 + INDEX] = data[(INDEX ^ 1) - 64 * bug];
}

KERNEL(missing_barrier) {
  data[INDEX] = INDEX;
  if (!bug) __syncthreads();
  data[128 + INDEX] = data[INDEX ^ 32];
}

KERNEL(missing_second_barrier) {
  const int seen = data[INDEX ^ 32];
  if (!bug) __syncthreads();
  data[INDEX] = seen + 1;
}

KERNEL(shuffle_for_a_barrier) {
  data[INDEX] = INDEX;
  const int other = __shfl_xor_sync(~0u, int(INDEX), 1);
  if (!bug) __syncwarp();
  data[128 + INDEX] = data[other];
}

KERNEL(warp_barrier_too_narrow) {
  data[INDEX] = INDEX;
  __syncwarp(0xfu << (threadIdx.x & 28));
  data[128 + INDEX] = data[INDEX ^ (bug ? 4 : 3)];
}

KERNEL(plain_add_among_atomics) {
  if (bug && INDEX == 5) {
    data[0] += 1;
  } else {
    atomicAdd(data, 1);
  }
}

KERNEL(stale_read_only_cache) {
  data[INDEX] = INDEX;
  __syncthreads();
  if (blockIdx.x == 0) data[128 + INDEX] = __ldg(data + (bug ? INDEX ^ 1 : 192 + INDEX));
}

KERNEL(lane_misses_a_shuffle) {
  int value = INDEX;
  if (threadIdx.x >= bug) value = __shfl_xor_sync(~0u, value, 1);
  __syncthreads();
  data[INDEX] = value;
}

KERNEL(lane_outside_its_mask) { data[INDEX] = __ballot_sync(~0u << bug, data[INDEX] & 1); }
