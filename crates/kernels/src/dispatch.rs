//! Chooses the instruction set once, and compiles a plain loop for each.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An instruction set. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Baseline,
    Avx2,
    Avx512,
}

const LEVELS: [Level; 3] = [Level::Baseline, Level::Avx2, Level::Avx512];

/// An index into `LEVELS`, or past its end until first use. Never above [`supported`].
static CHOSEN: AtomicU8 = AtomicU8::new(u8::MAX);

/// The level in use: the best that this processor has, or a lower one named by `DUNNART_SIMD`.
///
/// The processor always has the features of the level returned. `unsafe` blocks rely on that.
#[inline]
pub fn level() -> Level {
    LEVELS.get(usize::from(CHOSEN.load(Relaxed))).copied().unwrap_or_else(choose)
}

#[cold]
fn choose() -> Level {
    let ceiling = match std::env::var("DUNNART_SIMD").as_deref() {
        Ok("baseline") => Level::Baseline,
        Ok("avx2") => Level::Avx2,
        _ => Level::Avx512,
    };
    let level = supported().min(ceiling);
    CHOSEN.store(level as u8, Relaxed);
    level
}

fn supported() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if has!("avx2", "bmi1", "bmi2", "fma", "lzcnt", "pclmulqdq", "popcnt") {
            let wide = has!("avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vbmi", "avx512vbmi2");
            return if wide && has!("avx512vpopcntdq") { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Baseline
}

/// Runs `check` at every level that this processor has. For tests.
pub fn at_each_level(mut check: impl FnMut()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    for level in LEVELS.into_iter().filter(|level| *level <= supported()) {
        CHOSEN.store(level as u8, Relaxed);
        check();
    }
    choose();
}

/// Compiles the functions within for [`Level::Avx2`], on x86-64 only.
#[macro_export]
macro_rules! avx2 {
    ($($function:item)*) => {$(
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,bmi1,bmi2,fma,lzcnt,pclmulqdq,popcnt")]
        $function
    )*};
}

/// Compiles the functions within for [`Level::Avx512`], on x86-64 only.
#[macro_export]
macro_rules! avx512 {
    ($($function:item)*) => {$(
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,bmi1,bmi2,fma,lzcnt,pclmulqdq,popcnt")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq")]
        $function
    )*};
}

/// Compiles a plain loop for every level, and runs the chosen one. It captures by move, and only code that is inlined
/// into it gains: write `for` loops over slices, not `collect`.
#[macro_export]
macro_rules! simd {
    ($($body:tt)*) => {
        $crate::vectorized(#[inline(always)] move || { $($body)* })
    };
}

#[doc(hidden)]
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    avx2! { fn with_avx2<R>(body: impl FnOnce() -> R) -> R { body() } }
    avx512! { fn with_avx512<R>(body: impl FnOnce() -> R) -> R { body() } }
    match level() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx512 => unsafe { with_avx512(body) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx2 => unsafe { with_avx2(body) },
        _ => body(),
    }
}

/// The first 64 bytes of `values`, as a register.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn load512<T: bytemuck::Pod>(values: &[T]) -> std::arch::x86_64::__m512i {
    assert!(size_of_val(values) >= 64);
    // SAFETY: there are 64 bytes to read, all initialized as `T` is plain data, and any bits make a valid register.
    unsafe { values.as_ptr().cast::<std::arch::x86_64::__m512i>().read_unaligned() }
}
