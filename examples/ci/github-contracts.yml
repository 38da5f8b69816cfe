# Lints the contracts of a pull request, stops a breaking change that lacks a major version
# bump, and tests the contracts against the warehouse.
#
# The variable DOWNRIVER_PACKAGE is where pip gets Downriver: a wheel, or git+https://...
name: Contracts
on:
  pull_request:
    paths: ["contracts/**"]
permissions:
  contents: read
jobs:
  contracts:
    runs-on: ubuntu-latest
    env:
      # Optional. With a server, each breaking change lists who it would hit.
      DOWNRIVER_URL: ${{ vars.DOWNRIVER_URL }}
      DOWNRIVER_TOKEN: ${{ secrets.DOWNRIVER_TOKEN }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$PACKAGE"
        env:
          PACKAGE: ${{ vars.DOWNRIVER_PACKAGE }}
      - run: downriver contract lint contracts/*.odcs.yaml
      - name: Compare with the base branch
        run: |
          git worktree add "$RUNNER_TEMP/base" "origin/$GITHUB_BASE_REF"
          shopt -s nullglob
          status=0
          for old in "$RUNNER_TEMP"/base/contracts/*.odcs.yaml; do
            downriver contract diff "$old" "contracts/${old##*/}" --markdown \
              >> "$GITHUB_STEP_SUMMARY" || status=1
          done
          exit "$status"
      - run: downriver contract ci contracts/*.odcs.yaml --junit reports/contracts.xml
        env:
          DATACONTRACT_POSTGRES_USERNAME: ${{ secrets.WAREHOUSE_USER }}
          DATACONTRACT_POSTGRES_PASSWORD: ${{ secrets.WAREHOUSE_PASSWORD }}
