# A fork can have a branch of the same name, but its runs are pull request events.
runs=$(gh run list --workflow [[ plan.name ]]-weekly.yml --all --branch "$DEFAULT_BRANCH" --limit 20 \
  --json databaseId,event \
  --jq '.[] | select(.event == ("schedule", "push", "workflow_dispatch")) | .databaseId')
mkdir -p .drift/runs
for run in $runs; do
  kept=$(gh api "repos/$GH_REPO/actions/runs/$run/artifacts" \
    --jq 'any(.artifacts[]; .name == "[[ plan.name ]]-report" and (.expired | not))')
  if [ "$kept" = true ]; then
    gh run download "$run" --name [[ plan.name ]]-report --dir "$RUNNER_TEMP/$run"
    cp "$RUNNER_TEMP/$run/report.json" ".drift/runs/$run.json"
  fi
done
