# Written by `drift schedule github`. Call it from your release workflow, and make that need it.
name: drift-gate

on:
  push:
    tags: ["v*"]
  workflow_call:
  workflow_dispatch:

permissions:
  actions: read
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: |
          python -m venv .venv
          . .venv/bin/activate
          pip install -e '.[test]'
          mockdrift --version  # Not on PyPI: if this fails, add its git URL to your dependencies.
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Fetch the reports of the weekly runs
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch || github.ref_name }}
        run: |
          # A fork can have a branch of the same name, but its runs are pull request events.
          runs=$(gh run list --workflow drift-weekly.yml --all --branch "$DEFAULT_BRANCH" --limit 20 \
            --json databaseId,event \
            --jq '.[] | select(.event == ("schedule", "push", "workflow_dispatch")) | .databaseId')
          mkdir -p .drift/runs
          for run in $runs; do
            kept=$(gh api "repos/$GH_REPO/actions/runs/$run/artifacts" \
              --jq 'any(.artifacts[]; .name == "drift-report" and (.expired | not))')
            if [ "$kept" = true ]; then
              gh run download "$run" --name drift-report --dir "$RUNNER_TEMP/$run"
              cp "$RUNNER_TEMP/$run/report.json" ".drift/runs/$run.json"
            fi
          done
      - name: Decide
        run: |
          drift check --offline
          # Scenarios may fail only if there is a release's pass rate to hold them to.
          pytest -m drift --drift-suite all --junitxml=drift-report/scenarios.xml ||
            { [ $? -eq 1 ] && [ -e contracts/release.json ]; } || exit 1
          drift gate --format github --output markdown=drift-report/report.md \
            --results drift-report/scenarios.xml --mark-release="$GITHUB_REF_NAME"
          cp -- contracts/release.json drift-report/
      - name: Keep the report, whatever it says
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: drift-gate
          path: drift-report
          overwrite: true
