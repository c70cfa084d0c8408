//! Each release's Rust API still compiles. `test_releases.py` holds the rest of the promise.

#![cfg(feature = "optimize")]
#![allow(clippy::type_complexity)]

/// States a type's traits, its fields, its variants or constants, and its functions.
macro_rules! promise {
    ($item:ident: is $($bound:path),+; $($rest:tt)*) => {
        const _: fn() = || {
            fn implements<T: $($bound +)+>() {}
            implements::<$item>();
        };
        promise! { $item: $($rest)* }
    };
    ($item:ident: has $($field:ident: $kind:ty),+; $($rest:tt)*) => {
        const _: fn(&$item) = |it| { $(let _: &$kind = &it.$field;)+ };
        promise! { $item: $($rest)* }
    };
    ($item:ident: names $($name:ident),+; $($rest:tt)*) => {
        const _: fn() = || { $(let _ = $item::$name;)+ };
        promise! { $item: $($rest)* }
    };
    ($item:ident: $($function:ident: $signature:ty;)*) => {
        const _: fn() = || { $(let _: $signature = $item::$function;)* };
    };
}

mod release_1_0 {
    include!("../releases/1.0/api.rs");
}

mod release_1_1 {
    include!("../releases/1.1/api.rs");
}
