name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  run:
    runs-on: ubuntu-24.04
    # .ci/run needs Debian, whose Chromium is a package. Ubuntu's is a snap.
    container:
      image: python:${{ matrix.python }}-bookworm
      # Tests kill servers, and something must reap the children that those leave.
      options: --init --shm-size 1g
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Trust the checkout, which belongs to the runner's user
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          git config --global --add safe.directory "$GITHUB_WORKSPACE/.git"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
