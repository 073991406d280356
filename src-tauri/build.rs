use std::path::Path;

fn main() {
    // Tauri refuses to compile without the page's folder, which would break `cargo build` in a fresh checkout.
    let page = Path::new("../ui/dist");
    if !page.join("index.html").exists() {
        std::fs::create_dir_all(page).expect("ui/dist can be created");
        println!("cargo::warning=The window has no page yet: scripts/start builds it.");
    }
    println!("cargo::rerun-if-changed=../ui/dist");
    tauri_build::build();
}
