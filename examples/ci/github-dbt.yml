# Comments on a dbt pull request with what it would break. Then builds the changed models on
# recent data, in a schema of the pull request's own, and runs their contracts there.
#
# It expects contracts/MODEL.odcs.yaml, and a profile whose `ci` target takes its schema from
# DBT_SCHEMA. --sample needs dbt 1.10, and cuts the models that declare an event_time.
# The variable DOWNRIVER_PACKAGE is where pip gets Downriver: a wheel, or git+https://...
name: dbt
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      DBT_SCHEMA: pr_${{ github.event.number }}
      DBT_PASSWORD: ${{ secrets.WAREHOUSE_PASSWORD }}
      DOWNRIVER_SOURCE_URL: ${{ secrets.WAREHOUSE_URL }}
      # Optional. With a server, readers outside dbt count too.
      DOWNRIVER_URL: ${{ vars.DOWNRIVER_URL }}
      DOWNRIVER_TOKEN: ${{ secrets.DOWNRIVER_TOKEN }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install dbt-postgres "$PACKAGE"
        env:
          PACKAGE: ${{ vars.DOWNRIVER_PACKAGE }}
      - name: Compile both sides
        run: |
          git worktree add "$RUNNER_TEMP/base" "origin/$GITHUB_BASE_REF"
          (cd "$RUNNER_TEMP/base" && dbt deps && dbt docs generate --target prod)
          dbt deps
          dbt compile --target ci
      - name: Find what would break
        run: downriver gate change "$RUNNER_TEMP/base/target" target > comment.md
      - name: Comment
        if: ${{ !cancelled() }}
        run: |
          if [ -s comment.md ]; then
            gh pr comment "$NUMBER" --body-file comment.md --edit-last --create-if-none
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
      - name: Build the changed models on recent data, and run their contracts
        run: |
          changed=(--target ci --select state:modified+ --state "$RUNNER_TEMP/base/target")
          dbt build "${changed[@]}" --defer --sample "3 days"
          contracts=()
          for model in $(dbt ls --quiet "${changed[@]}" --resource-type model --output name); do
            if [ -f "contracts/$model.odcs.yaml" ]; then
              contracts+=("contracts/$model.odcs.yaml")
            fi
          done
          if [ "${#contracts[@]}" -gt 0 ]; then
            downriver contract ci "${contracts[@]}" --schema "$DBT_SCHEMA"
          fi
