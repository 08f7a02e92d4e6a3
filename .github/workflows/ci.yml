name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      # The lab's original code is not in the repository. An owner can store it as the secret
      # LAB_SOURCE; without that, the tests run against r_reference/lab.R alone.
      - name: Test and lint
        shell: bash -el {0}
        env:
          LAB_SOURCE: ${{ secrets.LAB_SOURCE }}
        run: |
          export RNNPORT_LAB_SOURCE=""
          if [ -n "$LAB_SOURCE" ]; then
            RNNPORT_LAB_SOURCE="$RUNNER_TEMP/lab.R"
            printf '%s\n' "$LAB_SOURCE" > "$RNNPORT_LAB_SOURCE"
          fi
          unset LAB_SOURCE
          bash .ci/run

  wheels:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Run the lab from a new install, and look for wheels on every system
        run: make lab wheels
