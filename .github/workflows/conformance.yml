name: conformance

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  conformance:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make conformance
      - run: make faults

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      # One command a step, since PowerShell reports only the last one's status.
      - run: python -m pip install --editable . pytest
      - run: twinstep check --strict
      - run: twinstep diff golden/stories examples/vault.json
      - run: python -m pytest -q tests/test_misbehaviour.py tests/test_tcp.py tests/test_windows.py
