name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      matrix:
        include:
          - system: ubuntu-latest
            targets: x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu
          - system: macos-latest
            targets: aarch64-apple-darwin x86_64-apple-darwin
          - system: windows-latest
            targets: x86_64-pc-windows-msvc
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Check that the tag is the crate's version
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r scripts/packaging/requirements.txt
      - run: rustup target add ${{ matrix.targets }}
      - run: scripts/package ${{ matrix.targets }}
      - name: Start the program from this system's wheel
        run: |
          pip install --no-index --find-links target/packages slop-mcp-guard
          slop-mcp-guard --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: target/packages

  draft:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
      # Every system packs the npm launcher. Linux comes last, so its copy is the one kept.
      - run: |
          mkdir packages
          for system in windows macos ubuntu; do cp "$system-latest"/* packages/; done
          (cd packages && sha256sum -- *) >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes packages/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
