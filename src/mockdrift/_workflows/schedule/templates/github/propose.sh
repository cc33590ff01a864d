[[ script("scripts/proposal") ]]

# To this API a pull request is an issue too.
issues="repos/$GH_REPO/issues"
ours=$(gh api --paginate "$issues?state=open&creator=github-actions%5Bbot%5D" |
  jq --arg title "$title" '.[] | select(.title == $title)')
request=$(echo "$ours" | jq 'select(.pull_request) | .number')
issue=$(echo "$ours" | jq 'select(.pull_request | not) | .number')
body="body=@$report/report.md"

current=""
if [ "$verdict" = drift ]; then
  if [ -s "$report/refresh.patch" ]; then
    push_refresh origin "$request"
    if [ -z "$request" ]; then
      request=$(gh api "repos/$GH_REPO/pulls" -f title="$title" -F "$body" \
        -f head="$branch" -f base="$GITHUB_REF_NAME" --jq .number) || request=""
    fi
  fi
  # An issue serves if nothing could be repaired, or if Actions may not open pull requests.
  current=${request:-${issue:-$(gh api "$issues" -f title="$title" -F "$body" --jq .number)}}
  gh api --silent --method PATCH "$issues/$current" -F "$body"
fi
for number in $request $issue; do
  [ "$number" = "$current" ] || gh api --silent --method PATCH "$issues/$number" -f state=closed
done
