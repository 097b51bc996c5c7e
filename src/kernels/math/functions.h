// Elementary functions in float64. C libraries differ in their last bits, so these are built from correctly
// rounded operations alone. Special values behave as in C; docs/maths.md gives the errors.
#pragma once

namespace kaon::kernels::math {

double exp(double x);
double expm1(double x);
double sinh(double x);
double cosh(double x);
double tanh(double x);
double sigmoid(double x);
double elu(double x);

double log(double x);
double log1p(double x);
double asinh(double x);
double acosh(double x);
double atanh(double x);
double softplus(double x);
double pow(double base, double exponent);

double sin(double x);
double cos(double x);
double tan(double x);
double asin(double x);
double acos(double x);
double atan(double x);

double erf(double x);
double gelu(double x);

}  // namespace kaon::kernels::math
