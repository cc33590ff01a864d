% import "azure/parts.yml" as parts
# Written by `drift schedule azure`. Needs no secret, so it is safe for forks.
trigger: none
# Azure Repos ignores this, and runs the pipeline from a build validation policy.
pr:
  - "*"

jobs:
  - job: check
    [[ parts.job() | nested(4) ]]
    steps:
      [[ parts.install() | nested(6) ]]
      [[ parts.run("Check", "pull-request", []) | nested(6) ]]
