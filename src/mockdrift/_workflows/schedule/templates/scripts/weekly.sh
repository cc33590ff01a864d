% set recordings = [plan.scenarios, plan.contracts] | map("from_folder") | map("sh") | join(" ")
status=0
[[ plan.commands.check ]][[ " --save-offline" if plan.fixtures ]][[ flags ]] \
  --output json=drift-report/report.json \
  --output markdown=drift-report/report.md \
  --output html=drift-report/report.html || status=$?
if [ "$status" -eq 1 ]; then
  [[ plan.commands.refresh ]] || true  # A partial repair is worth proposing.
  if [ -n "$(git status --porcelain -- [[ recordings ]])" ]; then
    set -- [[ plan.refreshed | map("from_folder") | map("sh") | join(" ") ]]
    mkdir -p -- "$@"
    git add -- "$@"
    git diff --cached --binary > drift-report/refresh.patch
  fi
fi
exit "$status"
