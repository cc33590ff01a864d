[[ script("gitlab/api", token="DRIFT_READ_TOKEN") ]]
runs=[[ (plan.folder / ".drift/runs") | sh ]]
mkdir -p -- "$runs"
pipelines=$(api "pipelines?source=schedule&per_page=100" \
  --get --data-urlencode "ref=$CI_DEFAULT_BRANCH" | jq '.[].id')
for pipeline in $pipelines; do
  checks=$(api "pipelines/$pipeline/jobs?include_retried=true&per_page=100" |
    jq '.[] | select(.name == "[[ plan.name ]]-weekly" and (.tag | not) and .artifacts_file) | .id')
  for job in $checks; do
    api "jobs/$job/artifacts/[[ (plan.folder / "drift-report/report.json") | string | urlencode ]]" > "$runs/$job.json"
  done
done
