% import "azure/parts.yml" as parts
# Written by `drift schedule azure`. Add your release job here, and make it depend on the gate.
trigger:
  tags:
    include: ["v*"]
pr: none

jobs:
  - job: gate
    [[ parts.job() | nested(4) ]]
    steps:
      [[ parts.install() | nested(6) ]]
      [[ parts.fetch() | nested(6) ]]
      [[ parts.run("Decide", "gate", plan.agent_secrets) | nested(6) ]]
      [[ parts.keep() | nested(6) ]]
