// The functions of one element that lowering fuses into other kernels. NaN passes through them all.
#pragma once

// The order is that of `functions` in activation.go, and lower.Activation says what a and b are.
enum class Function : int {
  copy, clamp, leaky_relu, hard_sigmoid, hard_swish, sigmoid, swish, tanh, gelu, gelu_tanh, exp, sqrt, reciprocal,
  neg, abs, erf, log, power, sin, cos, elu, softplus, mish, floor, ceil, round,
};

struct Activation {
  Function kind;
  float a, b;
};

// fminf and fmaxf would turn NaN into a bound.
__device__ __forceinline__ float clamped(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

__device__ __forceinline__ float logistic(float x) { return 1.0f / (1.0f + expf(-x)); }

__device__ __forceinline__ float hard_swish(float x) { return x * clamped(x * (1.0f / 6) + 0.5f, 0.0f, 1.0f); }

// 1 + erf would lose the negative tail.
__device__ __forceinline__ float gelu(float x) { return 0.5f * x * erfcf(x * -0.70710678f); }

// (1 + tanh(y)) / 2 is logistic(2y).
__device__ __forceinline__ float gelu_tanh(float x) { return x * logistic(x * (1.59576912f + 0.07135481627f * x * x)); }

// This is several hundred instructions, so call it from one place in a kernel, in a loop that is not unrolled.
__device__ __forceinline__ float activate(const Activation &f, float x) {
  switch (f.kind) {
    case Function::copy: return x;
    case Function::clamp: return clamped(x, f.a, f.b);
    case Function::leaky_relu: return x < 0.0f ? x * f.a : x;
    case Function::hard_sigmoid: return clamped(f.a * x + f.b, 0.0f, 1.0f);
    case Function::hard_swish: return hard_swish(x);
    case Function::sigmoid: return logistic(x);
    case Function::swish: return x * logistic(f.a * x);
    case Function::tanh: return tanhf(x);
    case Function::gelu: return gelu(x);
    case Function::gelu_tanh: return gelu_tanh(x);
    case Function::exp: return expf(x);
    case Function::sqrt: return sqrtf(x);
    case Function::reciprocal: return 1.0f / x;
    case Function::neg: return -x;
    case Function::abs: return fabsf(x);
    case Function::erf: return erff(x);
    case Function::log: return logf(x);
    case Function::power: return powf(x, f.a);
    case Function::sin:
    case Function::cos: {
      float sine, cosine;
      sincosf(x, &sine, &cosine);
      return f.kind == Function::sin ? sine : cosine;
    }
    case Function::elu: return x < 0.0f ? f.a * expm1f(x) : f.b * x;
    case Function::softplus:
    case Function::mish: {
      float softplus = fmaxf(x, 0.0f) + log1pf(expf(-fabsf(x)));
      return f.kind == Function::softplus ? softplus : x * tanhf(softplus);
    }
    case Function::floor: return floorf(x);
    case Function::ceil: return ceilf(x);
    case Function::round: return rintf(x);
  }
  return x;
}

template <typename F>
__device__ __forceinline__ float4 each(float4 v, F f) {
  return make_float4(f(v.x), f(v.y), f(v.z), f(v.w));
}

// The functions that follow most layers take the four together. The others share one copy of their code.
__device__ __forceinline__ float4 activate(const Activation &f, float4 v) {
  if (f.kind == Function::copy) return v;
  if (f.kind == Function::clamp) return each(v, [&](float x) { return clamped(x, f.a, f.b); });
  if (f.kind == Function::gelu) return each(v, [](float x) { return gelu(x); });
  if (f.kind == Function::swish) return each(v, [&](float x) { return x * logistic(f.a * x); });
#pragma unroll 1
  for (int i = 0; i < 4; i++) v = make_float4(v.y, v.z, v.w, activate(f, v.x));
  return v;
}
