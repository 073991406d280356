fn main() {
    // sqlx embeds the migrations, but cannot tell Cargo when one is added.
    println!("cargo::rerun-if-changed=../../migrations");
}
