//! Finds Shoal's library, or builds it from the sources beside this crate.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn installed() -> Option<PathBuf> {
    // The machine's own library is of no use to a program for another.
    if setting("PKG_CONFIG_PATH").is_none() && env::var("HOST") != env::var("TARGET") {
        return None;
    }
    let wanted = format!("shoal >= {}", env!("CARGO_PKG_VERSION"));
    let output = Command::new("pkg-config")
        .args(["--variable=libdir", &wanted])
        .output()
        .ok()?;
    let folder = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| folder.trim().into())
}

fn cmake(command: &mut Command) {
    let status = command.status();
    assert!(
        matches!(&status, Ok(status) if status.success()),
        "{command:?} gave {status:?}. Install what docs/install.md lists, or set SHOAL_LIB_DIR to \
         the folder of a library that is already built"
    );
}

fn built() -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    assert!(
        root.join("include/shoal.h").exists(),
        "Shoal is not installed, and its sources are not beside this crate; set SHOAL_LIB_DIR"
    );
    for part in ["CMakeLists.txt", "cmake", "include", "src"] {
        println!("cargo:rerun-if-changed={}", root.join(part).display());
    }
    let folder = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("shoal");
    let options = setting("SHOAL_CMAKE_OPTIONS").unwrap_or_default();
    cmake(
        Command::new("cmake")
            .arg("-S")
            .arg(root)
            .arg("-B")
            .arg(&folder)
            .args(["-DSHOAL_COMMAND=OFF", "-DSHOAL_EXAMPLES=OFF"])
            .args(options.split_whitespace()),
    );
    cmake(
        Command::new("cmake")
            .arg("--build")
            .arg(&folder)
            .args(["--target", "shoal_static", "--parallel"])
            .args(env::var_os("NUM_JOBS")),
    );
    folder
}

/// The libraries that the static one needs, as the folder's pkg-config file lists them.
fn static_needs(folder: &Path) -> Option<String> {
    let description = ["shoal.pc", "pkgconfig/shoal.pc"]
        .iter()
        .find_map(|name| fs::read_to_string(folder.join(name)).ok())?;
    let mut lines = description.lines();
    Some(
        lines
            .find_map(|line| line.strip_prefix("Libs.private:"))?
            .into(),
    )
}

fn link_need(word: &str) {
    let path = Path::new(word);
    if let Some(name) = word.strip_prefix("-l") {
        println!("cargo:rustc-link-lib={name}");
    } else if let (true, Some(folder), Some(file)) =
        (path.is_file(), path.parent(), path.file_name())
    {
        let file = file.to_string_lossy();
        let stem = file.split('.').next().unwrap_or_default();
        println!("cargo:rustc-link-search=native={}", folder.display());
        println!(
            "cargo:rustc-link-lib={}",
            stem.strip_prefix("lib").unwrap_or(stem)
        );
    }
}

fn main() {
    let folder = setting("SHOAL_LIB_DIR")
        .map(PathBuf::from)
        .or_else(installed)
        .unwrap_or_else(built);
    assert!(
        folder.is_absolute() && folder.is_dir(),
        "SHOAL_LIB_DIR must be the absolute path of a folder, and {folder:?} is not"
    );
    println!("cargo:rustc-link-search=native={}", folder.display());
    // A program that has the static library runs anywhere, with no search path to set.
    let archive = folder.join("libshoal.a");
    match static_needs(&folder).filter(|_| archive.exists()) {
        Some(needs) => {
            if !folder.starts_with(env::var_os("OUT_DIR").expect("Cargo sets it")) {
                println!("cargo:rerun-if-changed={}", archive.display());
            }
            println!("cargo:rustc-link-lib=static=shoal");
            needs.split_whitespace().for_each(link_need);
        }
        None => println!("cargo:rustc-link-lib=dylib=shoal"),
    }
}
