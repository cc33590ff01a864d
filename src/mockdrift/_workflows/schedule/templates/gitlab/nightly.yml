% import "gitlab/parts.yml" as parts
# Written by `drift schedule gitlab`. Holds the scenarios' pass rate against the last release's.
[[ plan.name ]]-nightly:
  rules:
    - if: [[ parts.scheduled("nightly") ]]
  needs: []
  [[ parts.python() | nested(2) ]]
  [[ parts.run("nightly") | nested(2) ]]
  [[ parts.keep() | nested(2) ]]
