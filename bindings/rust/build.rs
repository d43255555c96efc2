//! Builds the C libraries from the checkout that holds this crate.

use std::env;
use std::path::Path;
use std::process::Command;

/// What the libraries are made of, relative to the checkout.
const SOURCES: [&str; 9] = [
    "CMakeLists.txt",
    "capi",
    "core",
    "cpu",
    "executor",
    "go.mod",
    "go.sum",
    "include",
    "internal",
];

fn main() {
    let checkout = Path::new("../..");
    for source in SOURCES {
        println!(
            "cargo::rerun-if-changed={}",
            checkout.join(source).display()
        );
    }

    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    let only_libraries = ["-DPLAIT_BUILD_EXAMPLES=OFF", "-DPLAIT_BUILD_TESTS=OFF"];
    cmake(
        Command::new("cmake")
            .arg("-S")
            .arg(checkout)
            .args(["-B", &out])
            .args(only_libraries),
    );
    cmake(Command::new("cmake").args(["--build", &out, "--target", "plait"]));

    println!("cargo::rustc-link-search=native={out}");
    println!("cargo::rustc-link-lib=dylib=plait");
    println!("cargo::metadata=lib_dir={out}");
}

fn cmake(command: &mut Command) {
    let status = command
        .status()
        .expect("building Plait needs CMake, Go and a C compiler");
    assert!(status.success(), "{command:?} failed");
}
