[[ script("azure/api") ]]
[[ script("scripts/proposal") ]]

requests="$apis/git/repositories/$BUILD_REPOSITORY_ID/pullrequests"
send() {
  api --request "$1" "$requests$2?api-version=7.1" --json @- > /dev/null
}
request=$(api "$requests?searchCriteria.sourceRefName=refs/heads/$branch&api-version=7.1" |
  jq 'first(.value[] | select(.forkSource | not)) | .pullRequestId')

if [ "$verdict" = drift ]; then
  # If nothing could be repaired, the commit is empty and the pull request serves as an issue.
  push_refresh origin "$request"
  body=$(jq --raw-input --slurp '{description: .[:3900]}' "$report/report.md")  # The limit is 4,000.
  if [ -n "$request" ]; then
    echo "$body" | send PATCH "/$request"
  else
    echo "$body" | jq --arg title "$title" --arg from "refs/heads/$branch" --arg to "$BUILD_SOURCEBRANCH" \
      '. + {title: $title, sourceRefName: $from, targetRefName: $to}' | send POST ""
  fi
elif [ -n "$request" ]; then
  echo '{"status": "abandoned"}' | send PATCH "/$request"
fi
