name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # ThreadSanitizer's tests turn off address randomisation, and the cluster test makes a namespace.
      options: --security-opt seccomp=unconfined
    env:
      CCACHE_DIR: /var/cache/ccache
      CCACHE_MAXSIZE: 1G
    steps:
      # Without git, the checkout would be no repository, and CI installs from one.
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates curl g++ git make zstd
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      # ONNX Runtime and nvcc come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: /var/cache/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
