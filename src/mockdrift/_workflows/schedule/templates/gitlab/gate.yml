% import "gitlab/parts.yml" as parts
# Written by `drift schedule gitlab`. Put your release job in a later stage, or make it need the gate.
[[ plan.name ]]-evidence:
  rules:
    - if: $CI_COMMIT_TAG
  [[ parts.fetch() | nested(2) ]]

[[ plan.name ]]-gate:
  rules:
    - if: $CI_COMMIT_TAG
  needs: [ [[- plan.name ]]-evidence]
  [[ parts.python() | nested(2) ]]
  [[ parts.run("gate") | nested(2) ]]
  [[ parts.keep() | nested(2) ]]
