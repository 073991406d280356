# Tests and bundles on real Linux and Windows. A tag also gets a draft release with the packages.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    # The oldest system that the packages are to run on, since they need its glibc.
    runs-on: ubuntu-22.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - name: Make room for the Python environments
        run: sudo rm -rf /usr/share/dotnet /usr/local/lib/android /opt/ghc
      - run: rustup update stable && rustup component add clippy rustfmt
      - run: .ci/run
      - run: scripts/package deb rpm appimage
      - name: Run the installed package and the AppImage
        env: { APPIMAGE_EXTRACT_AND_RUN: 1 }
        run: |
          for image in dist/*.AppImage; do "$image" --cli about; done
          sudo apt-get install -y ./dist/*.deb
          OLIVE_PRESS_ENVIRONMENTS="$PWD/.tools/environments" olive-press example tiny
      - uses: actions/upload-artifact@v4
        with: { name: linux, path: dist, if-no-files-found: error }

  windows:
    runs-on: windows-2022
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: rustup update stable
      - run: scripts/test.ps1
      - run: scripts/package.ps1
      - name: Install it for this user, and run an example
        run: |
          Start-Process -Wait (Get-Item dist/*-setup.exe).FullName /S
          & "$env:LOCALAPPDATA/Olive Press/olive-press.exe" example tiny
      - uses: actions/upload-artifact@v4
        with: { name: windows, path: dist, if-no-files-found: error }

  release:
    if: github.ref_type == 'tag'
    needs: [linux, windows]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum olive-press-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
