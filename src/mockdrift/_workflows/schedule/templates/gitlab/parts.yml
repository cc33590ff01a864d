% macro python()
image: python:[[ plan.python ]]
timeout: 1h
before_script:
% if plan.folder.parts
  - [[ ("cd -- " + plan.folder | sh) | yaml ]]
% endif
  - |
    [[ script("scripts/install") | nested(4) ]]
% endmacro

% macro shell()
image: alpine:3
timeout: 10m
before_script:
  - apk add --quiet curl git jq
% endmacro

% macro run(name)
script:
  - |
    [[ script("scripts/" + name, release="CI_COMMIT_REF_NAME") | nested(4) ]]
% endmacro

% macro keep()
artifacts:
  when: always
  expire_in: 90 days
  paths:
    - [[ (plan.folder / "drift-report") | yaml ]]
% endmacro

% macro fetch()
[[ shell() | trim ]]
needs: []
script:
  - |
    [[ script("gitlab/fetch") | nested(4) ]]
artifacts:
  paths:
    - [[ (plan.folder / ".drift/runs") | yaml ]]
% endmacro

% macro scheduled(job)
$CI_PIPELINE_SCHEDULE_DESCRIPTION == "[[ plan.name ]]-[[ job ]]" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
%- endmacro
