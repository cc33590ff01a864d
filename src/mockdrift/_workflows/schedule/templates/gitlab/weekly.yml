% import "gitlab/parts.yml" as parts
# Written by `drift schedule gitlab`. Holds the recordings against the real tools.

# Here the earlier reports only give the new one its history.
[[ plan.name ]]-history:
  rules:
    - if: [[ parts.scheduled("weekly") ]]
  allow_failure: true
  [[ parts.fetch() | nested(2) ]]

# Has the tools' secrets, and cannot write to the repository.
% if plan.live_secrets
# It reads [[ plan.live_secrets | join(", ") ]].
% endif
[[ plan.name ]]-weekly:
  rules:
    - if: [[ parts.scheduled("weekly") ]]
  needs: [ [[- plan.name ]]-history]
  environment:
    name: drift-live
    action: access
  [[ parts.python() | nested(2) ]]
  [[ parts.run("weekly") | nested(2) ]]
  [[ parts.keep() | nested(2) ]]

# Can write, has none of those secrets, and runs none of the project's code.
[[ plan.name ]]-propose:
  rules:
    - if: [[ parts.scheduled("weekly") ]]
      when: always
  needs: [ [[- plan.name ]]-weekly]
  resource_group: [[ plan.name ]]-propose
  environment:
    name: drift-propose
    action: access
  [[ parts.shell() | nested(2) ]]
  script:
    - |
      [[ script("gitlab/propose") | nested(6) ]]
