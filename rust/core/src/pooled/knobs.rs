macro_rules! knobs {
    ($($(#[$m:meta])* $name:ident = $value:expr;)*) => {$(
        $(#[$m])*
        static $name: std::sync::LazyLock<f32> = std::sync::LazyLock::new(|| {
            std::env::var(stringify!($name)).map_or($value, |v| v.parse().unwrap())
        });
    )*};
}
