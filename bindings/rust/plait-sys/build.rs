//! Builds or finds the C libraries, as `src/lib.rs` describes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const CHECKOUT: &str = "../../..";
const CORE: &str = "libplait_core.so";

fn main() {
    if let Err(message) = link() {
        println!("cargo::error={message}");
    }
}

fn link() -> Result<(), String> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    println!("cargo::rerun-if-env-changed=PLAIT_LIB_DIR");
    let folder = if let Some(folder) = env::var_os("PLAIT_LIB_DIR").filter(|f| !f.is_empty()) {
        watched(folder.into())
    } else if let Some(packages) = go_packages() {
        build(&packages, out.join("build"))?
    } else {
        watched(installed().ok_or(
            "Plait's libraries were not found. Depend on a checkout or a git URL with Go and CMake \
             on the PATH, or install Plait and set PKG_CONFIG_PATH or PLAIT_LIB_DIR.",
        )?)
    };

    // A program asks for the first by its SONAME, which in an installation is the last.
    for name in ["libplait.so", CORE, "libplait.so.0"] {
        let source = folder.join(name);
        if name.ends_with(".so") || source.exists() {
            replace(&source, &out.join(name))
                .map_err(|error| format!("cannot copy {}: {error}", source.display()))?;
        }
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=dylib=plait");
    println!("cargo::metadata=lib_dir={}", out.display());
    Ok(())
}

fn watched(folder: PathBuf) -> PathBuf {
    println!("cargo::rerun-if-changed={}", folder.join(CORE).display());
    folder
}

/// Returns the folders of the core's Go packages, if there is a checkout and Go.
fn go_packages() -> Option<String> {
    let own_folders = "{{with .Module}}{{if .Main}}{{$.Dir}}{{end}}{{end}}";
    let mut list = Command::new("go");
    list.args(["list", "-e", "-deps", "-f", own_folders, "."]);
    output_of(list.current_dir(Path::new(CHECKOUT).join("capi")))
}

fn build(packages: &str, folder: PathBuf) -> Result<PathBuf, String> {
    for source in ["CMakeLists.txt", "go.mod", "include"] {
        println!("cargo::rerun-if-changed={CHECKOUT}/{source}");
    }
    for package in packages.lines() {
        println!("cargo::rerun-if-changed={package}");
    }
    let settings = ["-DPLAIT_BUILD_EXAMPLES=OFF", "-DPLAIT_BUILD_TESTS=OFF"];
    let (mut configure, mut make) = (Command::new("cmake"), Command::new("cmake"));
    configure.args(settings).args(["-S", CHECKOUT, "-B"]);
    configure.arg(&folder);
    make.arg("--build").arg(&folder).args(["--target", "plait"]);
    for mut command in [configure, make] {
        let status = command.status();
        let status = status.map_err(|error| format!("building Plait needs CMake: {error}"))?;
        // A panic, unlike an error, has cargo show what CMake printed.
        assert!(status.success(), "{command:?} failed");
    }
    Ok(folder)
}

fn installed() -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
    let folder = output_of(Command::new("pkg-config").args(["--variable=libdir", "plait"]))?;
    Some(folder.trim_end().replace("\\ ", " ").into())
}

fn output_of(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|o| o.status.success())?;
    String::from_utf8(output.stdout).ok()
}

/// Copies a file without writing to the old one, which a running program may have mapped.
fn replace(source: &Path, target: &Path) -> io::Result<()> {
    let unfinished = target.with_extension("unfinished");
    fs::copy(source, &unfinished)?;
    fs::rename(unfinished, target)
}
