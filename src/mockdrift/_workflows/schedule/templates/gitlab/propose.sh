[[ script("gitlab/api", token="DRIFT_WRITE_TOKEN") ]]
[[ script("scripts/proposal") ]]

# These take "merge_requests" or "issues", and give its path.
ours() {
  api "$1?state=opened&scope=created_by_me&per_page=100" |
    jq -r --arg kind "$1" --arg title "$title" '.[] | select(.title == $title) | "\($kind)/\(.iid)"'
}
create() {
  api "$@" --data-urlencode "title=$title" | jq -r --arg kind "$1" '"\($kind)/\(.iid)"'
}
request=$(ours merge_requests)
issue=$(ours issues)

current=""
if [ "$verdict" = drift ]; then
  if [ -s "$report/refresh.patch" ]; then
    server="$CI_SERVER_PROTOCOL://drift:$DRIFT_WRITE_TOKEN@$CI_SERVER_HOST:$CI_SERVER_PORT"
    push_refresh "$server/$CI_PROJECT_PATH.git" "$request"
    request=${request:-$(create merge_requests --data "source_branch=$branch" \
      --data-urlencode "target_branch=$CI_DEFAULT_BRANCH")}
  fi
  # An issue serves if nothing could be repaired.
  current=${request:-${issue:-$(create issues)}}
  api "$current" --request PUT --data-urlencode "description@$report/report.md" > /dev/null
fi
for other in $request $issue; do
  [ "$other" = "$current" ] || api "$other" --request PUT --data state_event=close > /dev/null
done
