#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#elif !defined(__aarch64__)
#error "Kaon needs x86-64 or AArch64"
#endif

namespace kaon {

// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing. Afterwards the host's
// settings are back, and so are its exception flags, which idle vector lanes would otherwise raise.
class FloatControl {
 public:
  FloatControl(const FloatControl&) = delete;
  FloatControl& operator=(const FloatControl&) = delete;

  // Makes subnormal operands and results zero, or stops doing so. A write stalls the pipeline.
  void flush_subnormals(bool flush) {
    if (flush != flushing_) set(flush);
    flushing_ = flush;
  }

#if defined(__x86_64__)
  FloatControl() : saved_(_mm_getcsr()) {
    if ((saved_ & ~kFlags) != kDefault) set(false);
  }
  ~FloatControl() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }

 private:
  static constexpr unsigned kFlags = 0x3F, kInexact = 0x20, kDefault = 0x1F80, kFlush = 0x8040;

  // Raising a flag that was clear is slow, so a long run leaves them all raised. Changing them back is slow
  // too, so a short one keeps the host's, among which inexact is nearly always raised.
  void set(bool flush) {
    constexpr int kFewWrites = 16;
    writes_ += writes_ < kFewWrites ? 1 : 0;
    _mm_setcsr(kDefault | (writes_ < kFewWrites ? (saved_ & kFlags) | kInexact : kFlags) |
               (flush ? kFlush : 0));
  }

  unsigned saved_;
  int writes_ = 0;
#else
  FloatControl() {
    asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control_), "=r"(flags_));
    if (control_ != 0) set(false);
  }
  ~FloatControl() {
    if (control_ != 0 || flushing_) asm volatile("msr fpcr, %0" ::"r"(control_) : "memory");
    asm volatile("msr fpsr, %0" ::"r"(flags_) : "memory");
  }

 private:
  static constexpr std::uint64_t kFlush = 1 << 24;

  static void set(bool flush) { asm volatile("msr fpcr, %0" ::"r"(flush ? kFlush : 0) : "memory"); }

  std::uint64_t control_ = 0;
  std::uint64_t flags_ = 0;
#endif
  bool flushing_ = false;
};

}  // namespace kaon
