% import "gitlab/parts.yml" as parts
# Written by `drift schedule gitlab`. Needs no secret, so it is safe for forks.
[[ plan.name ]]-pull-request:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  needs: []
  [[ parts.python() | nested(2) ]]
  [[ parts.run("pull-request") | nested(2) ]]
