% set gate = plan.commands.gate + flags + " --output markdown=drift-report/report.md"
% if plan.commands.offline
[[ plan.commands.offline ]]
% endif
% if plan.commands.pytest
[[ script("scripts/scenarios") ]]
[[ gate ]] \
  --results drift-report/scenarios.xml --mark-release="$[[ release ]]"
cp -- [[ plan.releases | from_folder | sh ]] drift-report/
% else
[[ gate ]]
% endif
