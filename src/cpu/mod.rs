//! Ways around what a processor does slowly: dividing, and branching on the length of each text.

mod divisor;
mod padded;

pub(crate) use divisor::Divisor;
pub(crate) use padded::Padded;

/// Whether the processor has AVX2 and the bit instructions that came with it.
#[cfg(target_arch = "x86_64")]
pub(crate) fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

/// Runs a loop with the best instructions that the processor has. Only code that is inlined into `work` gains.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the features were just found. Without them, `floor` alone is a call that takes 3 ns.
        return unsafe { with_avx2(work) };
    }
    work()
}
