fn main() {
    // include_dir embeds the launcher, but cannot tell Cargo when a file is added to it.
    println!("cargo::rerun-if-changed=../../python/launcher");
}
