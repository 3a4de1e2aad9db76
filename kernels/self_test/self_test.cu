// The arithmetic that timing relies on. The host compares every bit with its own.

// `in` holds a, b and c, and `out` receives three results, each an array of `count`.
extern "C" __global__ void self_test(const double* in, double* out, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const double a = in[i], b = in[count + i], c = in[2 * count + i];
  out[i] = a * b + c;  // differs in its last bits if the two steps are fused
  out[count + i] = a / b;
  out[2 * count + i] = sqrt(a);
}
