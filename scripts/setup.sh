# shellcheck shell=bash
# Installs what the scripts beside this one need, and says so. Each function does nothing if its need is met.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1
TOOLS="$PWD/.tools"
TARGET="${CARGO_TARGET_DIR:-$PWD/target}"
PATH="$TOOLS/uv/bin:$PATH:$HOME/.cargo/bin"

# Standard output belongs to the command line that scripts/start runs.
say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# install_packages 'DEBIAN PACKAGES' 'FEDORA PACKAGES'
install_packages() {
  local as_root=() packages
  [[ $EUID == 0 ]] || as_root=(sudo)
  if have apt-get; then
    read -ra packages <<<"$1"
    say "Installing system packages: $1"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2
  elif have dnf; then
    read -ra packages <<<"$2"
    say "Installing system packages: $2"
    "${as_root[@]}" dnf install -y "${packages[@]}" >&2
  else
    fail "Install your distribution's equivalent of these Debian packages, then run this again: $1"
  fi
}

need_rust() {
  have cargo || fail "Rust 1.95 or newer is needed: see https://rustup.rs"
  have cc || install_packages build-essential gcc
}

need_uv() {
  have uv && return
  python3 -m pip --version &>/dev/null || install_packages python3-pip python3-pip
  say "Installing $(cat python/locks/uv.in) into .tools/uv"
  python3 -m pip install --quiet --disable-pip-version-check --upgrade --target "$TOOLS/uv" \
    --require-hashes --requirement python/locks/uv.txt 2>&1 | { grep -v "as the 'root' user" || true; } >&2
}

need_window_libraries() {
  pkg-config --exists webkit2gtk-4.1 librsvg-2.0 2>/dev/null ||
    install_packages 'pkg-config libwebkit2gtk-4.1-dev librsvg2-dev' 'pkgconf webkit2gtk4.1-devel librsvg2-devel'
}

need_npm_packages() {
  have npm || install_packages 'nodejs npm' 'nodejs npm'
  node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 20 || (a == 20 && b >= 19) ? 0 : 1)' ||
    fail "Node.js 20.19 or newer is needed to build the window, and this is $(node --version): see https://nodejs.org"
  [[ ui/node_modules/.package-lock.json -nt ui/package-lock.json ]] && return
  say "Installing npm packages into ui/node_modules"
  npm --prefix ui ci >&2
}

# What drives the real window: a display, WebDriver, a GTK window to drag files from, and curl for the line that it shows.
need_window_test_tools() {
  have Xvfb && have xdotool && have WebKitWebDriver && have curl &&
    /usr/bin/python3 -c 'import gi; gi.require_version("Gtk", "3.0")' 2>/dev/null && return
  install_packages 'xvfb xdotool webkit2gtk-driver python3-gi gir1.2-gtk-3.0 fonts-dejavu-core curl' \
    'xorg-x11-server-Xvfb xdotool webkitgtk6.0 python3-gobject gtk3 curl'
}

need_keyring() {
  have gnome-keyring-daemon && have dbus-run-session && return
  install_packages 'gnome-keyring dbus' 'gnome-keyring dbus-daemon'
}

# Unpacked beside the CPU environment, not into it, so that the tests run on exactly what users get.
need_python_tools() {
  need_uv
  cmp -s python/locks/tools.txt "$TOOLS/python/lock.txt" && return
  say "Installing ruff, mypy and pytest into .tools/python"
  rm -rf "$TOOLS/python"
  uv pip install --quiet --python "$ENVIRONMENT_PYTHON" --target "$TOOLS/python" \
    --require-hashes --requirement python/locks/tools.txt
  cp python/locks/tools.txt "$TOOLS/python/lock.txt"
}

build_page() {
  need_npm_packages
  # Left alone when nothing changed, since a new page means linking the window again.
  if [[ -f ui/dist/index.html ]] &&
    [[ -z $(find ui -path ui/node_modules -prune -o -path ui/dist -prune -o -type f -newer ui/dist/index.html -print -quit) ]]; then
    return
  fi
  say "Building the window's page"
  npm --prefix ui run --silent build >&2
}

# build_all CARGO_FLAG...
build_all() {
  need_rust
  need_window_libraries
  build_page
  say "Building Olive Press"
  cargo build --locked --workspace "$@"
}

# The one Python environment that every test shares, built by the product itself. Takes the profile that was built.
need_environment() {
  export OLIVE_PRESS_ENVIRONMENTS="${OLIVE_PRESS_ENVIRONMENTS:-$TOOLS/environments}"
  ENVIRONMENT_PYTHON=$(OLIVE_PRESS_HOME="$TOOLS/home" "$TARGET/$1/olive-press" env prepare)
}

# The path of their program, once it is built.
end_to_end_tests() {
  cargo test --locked --workspace --test end_to_end --no-run 2>&1 | sed -n 's/.*Executable .*(\(.*\))$/\1/p'
}

python_tool() { PYTHONPATH="$TOOLS/python" "$ENVIRONMENT_PYTHON" -m "$@"; }
