% import "github/parts.yml" as parts
# Written by `drift schedule github`. Needs no secret, so it is safe for forks.
name: [[ plan.name ]]-pull-request

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    [[ parts.job() | nested(4) ]]
    steps:
      [[ parts.install() | nested(6) ]]
      [[ parts.run("Check", "pull-request", []) | nested(6) ]]
