//! Runs the skinning loops compiled for AVX2 where the processor has it. The arithmetic is the
//! same as without, so the results are too.

/// `work` must be marked for inlining, or it keeps the baseline's instructions.
#[inline(always)]
pub(super) fn run(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn compiled_for_avx2(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the feature was just detected.
        return unsafe { compiled_for_avx2(work) };
    }
    work();
}
