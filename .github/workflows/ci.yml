name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian has Chromium as a plain package, which .ci/run installs.
    container: node:24-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # For the C# toolchain, which .ci/run takes from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
