name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # The Slurm test's daemons need a parent that reaps them.
      options: --init
    steps:
      # Without git, the checkout would be a download, which the package test cannot clone.
      - run: apt-get update && apt-get install --yes git && git config --system safe.directory '*'
      - uses: actions/checkout@v4
      - run: .ci/run
