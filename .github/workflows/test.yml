name: Test

on:
  push:
    branches: ["**"] # A tag is tested by the release.
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: test-${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, script: scripts/test }
          - { os: macos-15, script: scripts/test }
          - { os: windows-2022, script: scripts/test-windows }
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --no-self-update && rustup default stable
      # Not the build: whisper.cpp is compiled for the processor at hand, and runners differ.
      - uses: actions/cache@v5
        with:
          path: target/tmp/*models
          key: models-${{ runner.os }}-${{ hashFiles('crates/videoarm-core/src/speech/model/**', 'crates/videoarm-core/src/pictures/model.rs') }}
      # The public media are not here. The script lists the tests that this skips, and passes.
      - run: ${{ matrix.script }}
