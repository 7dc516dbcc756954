#ifndef _MATH_H
#define _MATH_H

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#undef INFINITY
#define INFINITY __builtin_inff()
#undef NAN
#define NAN __builtin_nanf("")
#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

#define __UNARY(name) double name(double); float name##f(float); long double name##l(long double);
#define __BINARY(name) double name(double, double); float name##f(float, float); long double name##l(long double, long double);
__UNARY(fabs) __UNARY(sqrt) __UNARY(cbrt) __UNARY(floor) __UNARY(ceil) __UNARY(trunc)
__UNARY(round) __UNARY(rint) __UNARY(nearbyint) __UNARY(exp) __UNARY(exp2) __UNARY(expm1)
__UNARY(log) __UNARY(log2) __UNARY(log10) __UNARY(log1p) __UNARY(sin) __UNARY(cos)
__UNARY(tan) __UNARY(asin) __UNARY(acos) __UNARY(atan) __UNARY(sinh) __UNARY(cosh)
__UNARY(tanh) __UNARY(erf) __UNARY(tgamma) __UNARY(asinh) __UNARY(acosh) __UNARY(atanh)
__UNARY(erfc) __UNARY(lgamma) __UNARY(logb)
__BINARY(pow) __BINARY(fmod) __BINARY(remainder) __BINARY(fmin) __BINARY(fmax) __BINARY(fdim)
__BINARY(hypot) __BINARY(atan2) __BINARY(copysign) __BINARY(nextafter)
#undef __UNARY
#undef __BINARY

double fma(double, double, double);
float fmaf(float, float, float);
double ldexp(double, int);
float ldexpf(float, int);
double frexp(double, int *);
float frexpf(float, int *);
double modf(double, double *);
float modff(float, float *);
long lround(double);
long lroundf(float);
long lrint(double);
long lrintf(float);
long long llround(double);
long long llroundf(float);
long long llrint(double);
long long llrintf(float);
double scalbn(double, int);
float scalbnf(float, int);
int ilogb(double);
int ilogbf(float);

#endif
