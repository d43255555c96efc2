//! Passes the folder of the libraries on to dependents, as `DEP_PLAIT_LIB_DIR`.

fn main() {
    let folder = std::env::var("DEP_LIBPLAIT_LIB_DIR").expect("plait-sys gives its folder");
    println!("cargo::metadata=lib_dir={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
