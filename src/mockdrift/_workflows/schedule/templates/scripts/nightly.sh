[[ script("scripts/scenarios") ]]
[[ plan.commands.gate ]] --results drift-report/scenarios.xml --results-only[[ flags ]]
