fn main() {
    napi_build::setup();
    // Generic code makes many identical functions. Rust links with LLD on this target, which can fold them.
    if std::env::var("TARGET").as_deref() == Ok("x86_64-unknown-linux-gnu") && std::env::var("RUSTC_LINKER").is_err() {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--icf=all");
    }
    // Where `#[napi]` leaves its type definitions, for scripts/build-addon.mjs to collect.
    let folder = std::env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    println!("cargo::rustc-env=NAPI_TYPE_DEF_TMP_FOLDER={folder}");
}
