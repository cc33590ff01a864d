[[ plan.commands.contracts ]][[ flags ]]
% if plan.commands.offline
[[ plan.commands.offline ]][[ flags ]]
% endif
% if plan.commands.pytest
[[ plan.commands.pytest ]] -m "drift and smoke" || [ $? -eq 5 ]  # 5: no scenario has that tag.
% endif
