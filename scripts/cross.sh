# shellcheck shell=bash
# Builds for Windows from Linux. Source it after setup.sh.

WINDOWS=x86_64-pc-windows-gnu

# conda_package FOLDER MICROMAMBA_ARGUMENT...
conda_package() {
  have micromamba || fail "micromamba is needed for ${*:2}: see https://mamba.readthedocs.io"
  say "Installing from conda-forge: ${*:2}"
  rm -rf "$1"
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# Where rustup cannot add the target, its standard library is built once from source.
need_windows_target() {
  need_rust
  have x86_64-w64-mingw32-gcc || install_packages gcc-mingw-w64-x86-64 mingw64-gcc
  WINDOWS_FLAGS=
  local version sysroot work
  version=$(rustc --version | cut -d' ' -f2)
  sysroot=$TOOLS/windows-$version
  if [[ ! -d $sysroot ]]; then
    [[ -d $(rustc --print target-libdir --target "$WINDOWS") ]] && return
    timeout 120 rustup target add "$WINDOWS" &>/dev/null && return
    work=$(mktemp -d)
    conda_package "$work/source" --no-deps "rust-src=$version"
    say "Building Rust's standard library for Windows"
    cargo new --quiet --lib --vcs none "$work/empty"
    (cd "$work/empty" && RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT="$work/source/lib/rustlib/src/rust/library" \
      cargo build --quiet --release -Zbuild-std=std,test --target "$WINDOWS" --target-dir built)
    mkdir -p "$TOOLS" "$work/sysroot/lib/rustlib/$WINDOWS/lib"
    find "$work/empty/built/$WINDOWS" \( -name '*.rlib' -o -name '*.rmeta' \) ! -name 'libempty*' \
      -exec cp -t "$work/sysroot/lib/rustlib/$WINDOWS/lib" {} +
    mv "$work/sysroot" "$sysroot"
    rm -rf "$work"
  fi
  WINDOWS_FLAGS=--sysroot=$sysroot
}

# cargo_for_windows COMMAND ARGUMENT...
cargo_for_windows() { CARGO_ENCODED_RUSTFLAGS=$WINDOWS_FLAGS cargo "$1" --locked --target "$WINDOWS" "${@:2}"; }
