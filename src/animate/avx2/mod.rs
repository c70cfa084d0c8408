//! The stages with AVX2 and fused multiply-adds, for the processors that have them.

mod compose;
mod skin;

pub(super) use compose::compose;
pub(super) use skin::{Deformation, skin};

fn is_present() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// Runs portable code compiled for these instructions, if they are there. `work` must be marked
/// for inlining, or it keeps the baseline's.
#[inline(always)]
pub(super) fn run(work: impl FnOnce()) {
    #[target_feature(enable = "avx2,fma")]
    fn compiled_for_avx2(work: impl FnOnce()) {
        work();
    }
    // SAFETY: the function needs only AVX2 and FMA, and is called only if the processor has both.
    if is_present() { unsafe { compiled_for_avx2(work) } } else { work() }
}
