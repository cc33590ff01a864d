% import "azure/parts.yml" as parts
# Written by `drift schedule azure`. Holds the scenarios' pass rate against the last release's.
[[ parts.schedule("43 2 * * *") | trim ]]
trigger: none
pr: none

jobs:
  - job: scenarios
    [[ parts.job() | nested(4) ]]
    steps:
      [[ parts.install() | nested(6) ]]
      [[ parts.run("Run all scenarios", "nightly", plan.agent_secrets) | nested(6) ]]
      [[ parts.keep() | nested(6) ]]
