//! Finds libjitkiln: in `JITKILN_LIB_DIR`, else through pkg-config, else where the linker looks.

use std::env;
use std::path::Path;
use std::process::Command;

fn from_pkg_config() -> Option<String> {
    let program = env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into());
    let output = Command::new(program).args(["--variable=libdir", "jitkiln"]).output().ok()?;
    let folder = String::from_utf8(output.stdout).ok()?;
    // pkgconf escapes the spaces in a relocated prefix.
    output.status.success().then(|| folder.trim_end().replace("\\ ", " "))
}

fn main() {
    for name in ["JITKILN_LIB_DIR", "PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        println!("cargo:rerun-if-env-changed={name}");
    }
    let given = env::var("JITKILN_LIB_DIR").ok().filter(|folder| !folder.is_empty());
    if let Some(folder) = &given {
        let path = Path::new(folder);
        assert!(
            path.is_absolute() && path.join("libjitkiln.so").exists(),
            "JITKILN_LIB_DIR is '{folder}', but must be the absolute path of the folder that \
             holds libjitkiln.so"
        );
    }
    if let Some(folder) = given.or_else(from_pkg_config) {
        println!("cargo:rustc-link-search=native={folder}");
        // DEP_JITKILN_LIB_DIR, for a dependant that wants a run path.
        println!("cargo:lib_dir={folder}");
    }
    println!("cargo:rustc-link-lib=dylib=jitkiln");
}
