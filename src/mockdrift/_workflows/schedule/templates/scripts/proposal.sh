report=[[ (plan.folder / "drift-report") | sh ]]
branch=[[ plan.name ]]-refresh
title="[[ plan.name ]]: recordings no longer match the real tools"
verdict=$(jq -r .verdict "$report/report.json")
[ "$verdict" != unverified ] || exit 0

# Takes the remote, and the open request if there is one.
push_refresh() {
  if [ -n "$2" ]; then
    git fetch --quiet "$1" "refs/heads/$branch"
    if [ "$(git log -1 --format=%ce FETCH_HEAD)" != drift@noreply.invalid ]; then
      echo "Someone has worked on $branch, so it is left as it is."
      return
    fi
  fi
  if [ -s "$report/refresh.patch" ]; then
    git apply --index [% for path in plan.refreshed %]--include=[[ (path / "*") | sh ]] [% endfor %]\
      "$report/refresh.patch"
  fi
  git -c user.name=mockdrift -c user.email=drift@noreply.invalid \
    commit --quiet --allow-empty --message "Refresh stale recordings"
  git push --quiet --force "$1" "HEAD:refs/heads/$branch"
}
